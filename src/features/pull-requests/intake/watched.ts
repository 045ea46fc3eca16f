import type { PullRequest, PullRequests } from '../../../adapters/forges/index.js';
import type { Repository } from '../../../contract/index.js';
import { hasLabel, type IntakeParts, type SubjectKey } from '../../../engine/intake/index.js';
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

/** An open pull request. */
export class WatchedPull {
  readonly key: SubjectKey;
  readonly pullKey: PullKey;
  readonly isLabelled: boolean;
  readonly subject: Subject;

  constructor(
    readonly parts: PullIntakeParts,
    readonly repository: Repository,
    readonly pullRequests: PullRequests,
    readonly pull: PullRequest,
  ) {
    const { number, headBranch, baseBranch } = pull;
    this.key = { repository_id: repository.id, subject: onPull(number) };
    this.pullKey = { repository_id: repository.id, number };
    this.isLabelled = parts.triggers.some((trigger) => hasLabel(pull, trigger));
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
