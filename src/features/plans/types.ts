import type { DraftIssue } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Claims, Tasks } from '../../engine/tasks/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';

/** An approved issue as the forge shows it, and as the input of the task that implements it. */
export type IssueWording = (
  issue: DraftIssue,
  context: { planTitle: string; needs: number[] },
) => { title: string; body: string; input: Record<string, unknown> };

export interface PlanParts {
  db: Database;
  tasks: Tasks;
  repos: Repos;
  inbox: Inbox;
  claims: Claims;
  redactor: Redactor;
  environment: Environment;
  logger: Logger;
  wordIssue: IssueWording;
}
