import type { Environment, Logger } from '../config/index.js';
import type { Inbox } from '../inbox/index.js';
import type { DraftIssue } from '../model/index.js';
import type { Repos } from '../repos/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Database } from '../store/index.js';
import type { Claims, Tasks } from '../tasks/index.js';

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
