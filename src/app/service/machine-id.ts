import { randomUUID } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MACHINE_ID_FILE } from '../../platform/database/index.js';

/** Names this data directory. Processes that start together agree on it, because a link never replaces a file. */
export function readMachineId(dataDir: string): string {
  const path = join(dataDir, MACHINE_ID_FILE);
  if (!existsSync(path)) {
    const id = randomUUID();
    const draft = `${path}.${id}`;
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    writeFileSync(draft, id, { flush: true });
    try {
      linkSync(draft, path);
    } catch (error) {
      if (!existsSync(path)) throw error;
    } finally {
      rmSync(draft);
    }
  }
  return readFileSync(path, 'utf8');
}
