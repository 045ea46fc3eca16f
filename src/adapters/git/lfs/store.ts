import type { LfsObject } from './pointers.js';

export type Content = AsyncIterable<Buffer>;

/** Where a remote keeps the contents of its LFS files. */
export interface LfsStore {
  /** Passes over those that it does not have. */
  download(objects: LfsObject[], take: (object: LfsObject, content: Content) => Promise<void>): Promise<void>;
  /** Asks only for the content of those that it lacks. */
  upload(objects: LfsObject[], branch: string, contentOf: (object: LfsObject) => Content): Promise<void>;
}

/** A store's refusal, which asking again would not change. */
export class LfsRefusal extends Error {}
