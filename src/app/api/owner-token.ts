import { randomBytes, randomUUID } from 'node:crypto';
import { chmodSync, existsSync, linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { OWNER_TOKEN_FILE, PullwrightError } from '../../contract/index.js';

const MIN_TOKEN = 16;

/** Reads the owner's token, which the first start makes. */
export function loadOwnerToken(dataDir: string): string {
  const path = join(dataDir, OWNER_TOKEN_FILE);
  if (!existsSync(path)) createTokenFile(path);
  chmodSync(path, 0o600);
  const token = readFileSync(path, 'utf8').trim();
  if (token.length >= MIN_TOKEN) return token;
  throw new PullwrightError('invalid_config', `The token in ${path} is too short; delete the file to get a new one.`);
}

/** A link appears whole or not at all, so services that start together agree on one token. */
function createTokenFile(path: string): void {
  const draft = `${path}.${randomUUID()}`;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `pw_${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flush: true });
  try {
    linkSync(draft, path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(draft);
  }
}
