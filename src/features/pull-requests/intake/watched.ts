import type { PullRequest, PullRequests, Tracker } from '../../../adapters/forges/index.js';
import type { Repository } from '../../../contract/index.js';
import type { ForgeWrite } from '../../../engine/outbox/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import type { Database } from '../../../platform/database/index.js';
import type { IntakeParts, IssueKey } from '../../issues/index.js';
import { tasksOfPull } from '../history.js';
import type { Subject } from '../input.js';

/** An open pull request that is ours, or has a trigger label. */
export class WatchedPull {
  readonly key: IssueKey;
  readonly subject: Subject;

  constructor(
    readonly parts: IntakeParts,
    readonly repository: Repository,
    readonly forge: { tracker: Tracker; pullRequests: PullRequests },
    readonly pull: PullRequest,
  ) {
    const { number, headBranch, baseBranch } = pull;
    this.key = { repository_id: repository.id, number };
    this.subject = { repository, number, branch: headBranch, baseBranch };
  }

  history(db?: Database): Promise<Task[]> {
    return tasksOfPull(this.parts.tasks, this.repository.id, this.pull.number, db);
  }

  owe(trx: Database, write: ForgeWrite): Promise<void> {
    return this.parts.outbox.add(trx, {
      repositoryId: this.repository.id,
      number: this.pull.number,
      taskId: null,
      write,
    });
  }

  log(message: string, facts: object = {}): void {
    this.parts.logger.info({ repository: this.repository.name, pull: this.pull.number, ...facts }, message);
  }
}
