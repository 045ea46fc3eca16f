import type { Logger } from '../../platform/config/index.js';
import type { HttpClient } from '../../platform/http/index.js';
import type { Identity } from './committer.js';
import type { Fetcher } from './fetcher.js';
import type { Layout } from './layout.js';
import type { ObjectReader } from './object-reader.js';
import type { Runner } from './runner.js';

/** What the mirror and the workspaces of one repository share. */
export interface Repository {
  id: string;
  layout: Layout;
  /** Runs in the mirror. */
  git: Runner;
  objects: ObjectReader;
  fetcher: Fetcher;
  http: HttpClient;
  identity: Identity;
  logger: Logger;
}
