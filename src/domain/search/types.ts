import type { RankedFile, Repository, RepositoryIndex } from '../../contract/index.js';

export interface Query {
  text: string;
  /** Words that count for more, such as a title. */
  stressed?: string;
  /** A person typed it, and may have left a word unfinished. */
  isTyped?: boolean;
}

/** When and for how long a model may refine a ranking. */
export interface AnalysisRules {
  enabled: boolean;
  minFiles: number;
  timeoutMs: number;
}

/** The index of each watched repository's default branch. Reading it never waits for indexing. */
export interface Search {
  readonly analysis: AnalysisRules;
  status(repository: Repository): Promise<RepositoryIndex>;
  /** Best first; empty without an index. */
  rank(repositoryId: string, query: Query, limit: number): Promise<RankedFile[]>;
  /** The text of an indexed file, at the indexed commit. Null for any other. */
  readFile(repository: Repository, path: string): Promise<string | null>;
  /** Queues a pass, for whichever process indexes. */
  request(repositoryId: string, options?: { full?: boolean }): Promise<void>;
  /** Brings an index up to date. False when the repository is no longer watched, and its index was dropped. */
  runPass(repositoryId: string, signal: AbortSignal): Promise<boolean>;
  /** The time between two passes that nobody asked for. */
  readonly scanIntervalMs: number;
}
