import type { ForgeRepository, RepositoryAddress } from '../../adapters/forges/index.js';
import type { Tracker } from '../../adapters/trackers/index.js';
import type { Repository } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { KnownSecret } from '../../platform/secrets/index.js';

export type RepositoryOptions = Pick<Repository, 'image' | 'portForwards' | 'allowedHosts' | 'defaultAgent'>;

export interface RepositorySecret {
  name: string;
  value: string;
  /** Also in the agent's environment, not only that of setup and checks. */
  forAgent: boolean;
}

export interface Repos {
  /** Checks that it can be reached. Adding a known one again keeps its id; `watched: false` never unwatches it. */
  add(
    source: string,
    options: { forge?: string; tracker?: Repository['tracker']; watched: boolean },
  ): Promise<Repository>;
  /** Asks its forge for it again, and stores the new name of one that was renamed or moved. */
  relocate(repository: Repository): Promise<Repository>;
  /** The watched ones. */
  list(): Promise<Repository[]>;
  removed(): Promise<Repository[]>;
  /** By id, watched or not. */
  get(id: string): Promise<Repository>;
  /** A watched one, by id, `owner/name` or what was given to `add`; `among` limits it to those ids. Throws `not_found`. */
  find(reference: string, among?: string[]): Promise<Repository>;
  at(address: RepositoryAddress): Promise<Repository | null>;
  update(id: string, changes: Partial<RepositoryOptions>): Promise<Repository>;
  /** Throws `conflict` if another watched repository takes some of the same issues. */
  requireOwnTracker(repository: Pick<Repository, 'id' | 'tracker'>): Promise<void>;
  setTracker(id: string, tracker: Repository['tracker']): Promise<Repository>;
  /** Adds to `allowedHosts`; of two at once, neither is lost. */
  allowHost(id: string, host: string): Promise<void>;
  /** Stops watching it, forgets its secrets and closes it to new work. `also` runs in the same transaction. */
  remove(id: string, also?: (trx: Database) => Promise<void>): Promise<void>;
  forge(repository: Repository): ForgeRepository;
  /** Where its issues are. Null for one that has none, such as a folder. */
  tracker(repository: Repository): Tracker | null;
  /** Every repository's, for redaction. */
  knownSecrets(): Promise<KnownSecret[]>;
  setSecret(id: string, secret: RepositorySecret): Promise<void>;
  removeSecret(id: string, name: string): Promise<void>;
  /** Of one repository, or of all. */
  secrets(id?: string): Promise<RepositorySecret[]>;
}
