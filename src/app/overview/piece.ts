import type { Repository, WorkItem } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Messages } from '../../engine/conversation/index.js';
import { isRemoved, type Task, type Tasks } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';

/** A piece of work: what a person asked for, with the races and pull requests that came of it. */
export interface Piece {
  head: WorkItem;
  /** The head too. A plan's issues are pieces of their own. */
  items: WorkItem[];
  /** Oldest first. */
  tasks: Task[];
  repository: Repository;
  isRemoved: boolean;
}

export interface OverviewParts {
  db: Database;
  tasks: Tasks;
  workItems: WorkItems;
  repos: Repos;
  accounts: Accounts;
  messages: Messages;
  settings: Settings;
  redactor: Redactor;
}

export async function pieceOf(parts: OverviewParts, itemId: string): Promise<Piece> {
  const { workItems, repos } = parts;
  let head = await workItems.get(itemId);
  while (head.parentId && head.kind !== 'issue') head = await workItems.get(head.parentId);
  const items = [head];
  const tasks: Task[] = [];
  for (const { id, kind } of items) {
    if (kind !== 'plan' && kind !== 'pull_request') items.push(...(await workItems.childrenOf(id)));
    tasks.push(...(await workItems.tasksOf(id)));
  }
  tasks.sort((one, other) => one.createdAt.localeCompare(other.createdAt));
  const repository = await repos.get(head.repositoryId);
  return {
    head,
    items,
    tasks,
    repository,
    isRemoved: !repository.watched && (await isRemoved(parts.db, repository.id)),
  };
}

/** The work item of the pull request that more work on this task would reach. */
export function pullItemOf({ items, tasks }: Piece, task: Task): WorkItem | undefined {
  const opener = tasks.find(({ workId, pullRequest }) => workId === task.workId && pullRequest);
  const number = task.targetPullNumber ?? opener?.pullRequest?.number;
  return items.find(({ kind, key }) => kind === 'pull_request' && key === String(number));
}

export function pullStateOf(item: WorkItem | undefined): 'open' | 'merged' | 'closed' {
  if (item?.state === 'merged') return 'merged';
  return item?.reason === 'pull_request_closed' ? 'closed' : 'open';
}

/** The page of a plan, a goal, an import or an automation's run. Null for work that has no page beside its own. */
export async function subjectPathOf(db: Database, { kind, key, repositoryId }: WorkItem): Promise<string | null> {
  if (kind === 'import') return `/import/${key}`;
  if (kind === 'replay') return `/replays/${key}`;
  if (kind === 'checks_trial') return `/repositories/${repositoryId}`;
  if (kind !== 'plan' && kind !== 'goal' && kind !== 'automation_run') return null;
  const pages = { plan: '/plans', goal: '/goals', automation_run: '/automations/runs' };
  const row = await db.selectFrom(`${kind}s`).select('id').where('correlation_id', '=', key).executeTakeFirst();
  return row ? `${pages[kind]}/${row.id}` : null;
}
