import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf, PullwrightError } from '../../contract/index.js';
import { DATABASE_FILE } from './damage.js';
import { loadSqlite } from './sqlite-binding.js';

export const UPGRADE_COPY_FILE = `${DATABASE_FILE}.before-upgrade`;

/** Call it while holding the write lock, before anything is written: the copy is then what the older release left. */
export function copyBeforeUpgrade(dataDir: string): void {
  const copy = join(dataDir, UPGRADE_COPY_FILE);
  const draft = `${copy}.part`;
  const database = new (loadSqlite())(join(dataDir, DATABASE_FILE), { readonly: true });
  try {
    writeFileSync(draft, '', { mode: 0o600 });
    database.prepare('vacuum into ?').run(draft);
    renameSync(draft, copy);
  } catch (cause) {
    rmSync(draft, { force: true });
    const problem = `The database must be copied to ${copy} before it is upgraded, and that failed (${messageOf(cause)})`;
    throw new PullwrightError('invalid_config', `${problem}; free as much disk as the database takes.`, { cause });
  } finally {
    database.close();
  }
}

/** The copy still holds every secret that was deleted since. */
export function removeUpgradeCopy(dataDir: string, olderThan: number): void {
  const copy = join(dataDir, UPGRADE_COPY_FILE);
  const found = statSync(copy, { throwIfNoEntry: false });
  if (found && found.mtimeMs < olderThan) rmSync(copy, { force: true });
}
