import { createCipheriv, createDecipheriv, randomBytes, randomUUID } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';
import type { Database } from '../database/index.js';

/** Each key encrypts one value only, so the nonce need not vary. */
const NONCE = Buffer.alloc(12);
const TAG_BYTES = 16;
/** Long enough for any transaction that is about to name a new blob. */
const UNNAMED_LIFE_MS = 60 * 60_000;

/** A large value that is stored, and that nobody can read or find until `Vault.put` names it. */
export interface StagedBlob {
  id: string;
  key: Buffer;
}

/** Outside any transaction, so that a large write holds no other up. */
export async function stageBlob(db: Database, plain: Buffer): Promise<StagedBlob> {
  const blob = { id: randomUUID(), key: randomBytes(32) };
  const cipher = createCipheriv('aes-256-gcm', blob.key, NONCE);
  const sealed = Buffer.concat([cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  await db.insertInto('blobs').values({ id: blob.id, sealed, created_at: Date.now() }).execute();
  return blob;
}

export function openBlob(key: Buffer, sealed: Buffer): Buffer {
  try {
    const decipher = createDecipheriv('aes-256-gcm', key, NONCE).setAuthTag(sealed.subarray(-TAG_BYTES));
    return Buffer.concat([decipher.update(sealed.subarray(0, -TAG_BYTES)), decipher.final()]);
  } catch (cause) {
    throw new PullwrightError('decryption_failed', 'A stored file is damaged; restore a backup.', { cause });
  }
}

/** Removes what a crash left between staging and naming, or between a deletion and its clean-up. */
export async function removeUnnamedBlobs(db: Database): Promise<void> {
  await db
    .deleteFrom('blobs')
    .where('created_at', '<', Date.now() - UNNAMED_LIFE_MS)
    .where('id', 'not in', db.selectFrom('vault').select('blob_id').where('blob_id', 'is not', null).$castTo<string>())
    .execute();
}
