import type { Database } from '../database/index.js';
import type { StagedBlob } from './blobs.js';

/** Everything that is secret at rest lives in this one table, so a change of root key re-encrypts it all. */
export interface Vault {
  /** Stage a value that may be large before the transaction, which then writes only its key. */
  put(db: Database, domain: string, key: string, value: Buffer | string | StagedBlob): Promise<void>;
  get(db: Database, domain: string, key: string): Promise<Buffer | null>;
  /** Every value of a domain whose key starts with the prefix. */
  list(db: Database, domain: string, keyPrefix?: string): Promise<Map<string, Buffer>>;
  delete(db: Database, domain: string, key: string): Promise<void>;
}
