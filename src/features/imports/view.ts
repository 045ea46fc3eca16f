import { type ImportFormat, type ImportItem, issueLink, type TaskImport } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { isUnderWay, type Tasks } from '../../engine/tasks/index.js';
import { type Database, orNone } from '../../platform/database/index.js';
import { fingerprint } from './list.js';
import type { StoredImport } from './store.js';
import type { Draft } from './types.js';

/** An import has no state of its own: it follows from its task and its issues. */
export async function viewOf(
  { db, repos, tasks }: { db: Database; repos: Repos; tasks: Tasks },
  read: () => Promise<StoredImport>,
): Promise<TaskImport> {
  const { task_id } = await read();
  const task = task_id ? await tasks.get(task_id) : null;
  // Read after the task, which saves the list before it ends.
  const { id, repository_id, format, list, ...now } = await read();
  const items = list ? await itemsOf(db, repository_id, list.items) : [];
  const draftFailed = !list && task !== null && now.task_id === task.id && !isUnderWay(task);
  const status = list ? statusOf(items) : draftFailed ? 'failed' : 'drafting';
  const error = draftFailed ? task.error : items.find((item) => item.state === 'failed')?.error;
  return {
    id,
    repository: (await repos.get(repository_id)).name,
    repositoryId: repository_id,
    format: format as ImportFormat,
    status,
    items,
    notes: list?.notes ?? [],
    layout: list?.layout ?? {},
    taskId: task_id,
    usage: task?.usage ?? null,
    error: error ?? null,
  };
}

async function itemsOf(db: Database, repositoryId: string, drafts: Draft[]): Promise<ImportItem[]> {
  const fingerprints = drafts.map(fingerprint);
  const rows = await db
    .selectFrom('imported_issues')
    .select(['fingerprint', 'issue_key', 'url', 'refused', 'error'])
    .where('repository_id', '=', repositoryId)
    .where('fingerprint', 'in', orNone(fingerprints))
    .execute();
  return drafts.map(({ finished = false, ...text }, at) => {
    const draft = { ...text, finished };
    const row = rows.find((each) => each.fingerprint === fingerprints[at]);
    if (!row) return { ...draft, state: 'new', issue: null, error: null };
    const issue = issueLink(row.issue_key, row.url);
    return { ...draft, state: issue ? 'created' : row.refused ? 'failed' : 'creating', issue, error: row.error };
  });
}

function statusOf(items: ImportItem[]): TaskImport['status'] {
  const states = new Set(items.filter(({ state, finished }) => !finished || state !== 'new').map(({ state }) => state));
  if (states.has('creating')) return 'creating';
  if (states.has('failed')) return 'failed';
  return states.has('new') || states.size === 0 ? 'preview' : 'done';
}
