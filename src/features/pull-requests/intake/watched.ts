import type { PullRequest, PullRequests } from '../../../adapters/forges/index.js';
import type { Repository } from '../../../contract/index.js';
import type { IntakeParts } from '../../../engine/intake/index.js';
import { type ForgeWrite, onPull } from '../../../engine/outbox/index.js';
import { type Task, tasksOfPull } from '../../../engine/tasks/index.js';
import type { Database } from '../../../platform/database/index.js';
import type { Subject } from '../input.js';
import type { Orders } from '../orders.js';

export type PullIntakeParts = IntakeParts & { orders: Orders };

/** The columns that name a pull request. */
export interface PullKey {
  repository_id: string;
  number: number;
}

/** An open pull request that is ours, or has a trigger label. */
export class WatchedPull {
  readonly key: PullKey;
  readonly subject: Subject;

  constructor(
    readonly parts: PullIntakeParts,
    readonly repository: Repository,
    readonly pullRequests: PullRequests,
    readonly pull: PullRequest,
  ) {
    const { number, headBranch, baseBranch } = pull;
    this.key = { repository_id: repository.id, number };
    this.subject = { repository, number, branch: headBranch, baseBranch };
  }

  history(db?: Database): Promise<Task[]> {
    return tasksOfPull(this.parts.tasks, this.repository.id, this.pull.number, db);
  }

  enqueue(trx: Database, write: ForgeWrite): Promise<void> {
    return this.parts.outbox.add(trx, {
      repositoryId: this.repository.id,
      subject: onPull(this.pull.number),
      taskId: null,
      write,
    });
  }

  log(message: string, facts: object = {}): void {
    this.parts.logger.info({ repository: this.repository.name, pull: this.pull.number, ...facts }, message);
  }
}
