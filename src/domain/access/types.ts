import type { Database } from '../../platform/database/index.js';

/** What other subjects ask about a member, by the id that an API caller has as `memberId`. */
export interface Authority {
  /** Whether they are, right now, a durable administrator. A bootstrap name alone is not. */
  isAdministrator(memberId: string, db?: Database): Promise<boolean>;
  /** The same, by a conditional write: a demotion either wins before this, or waits for the transaction. */
  holdAdministrator(trx: Database, memberId: string): Promise<boolean>;
  /** Whether they are still a member, and may see and run work in this repository. */
  mayUse(memberId: string, repositoryId: string, db?: Database): Promise<boolean>;
}
