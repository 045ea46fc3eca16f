import { randomUUID } from 'node:crypto';
import { type CancelReason, issueNumberOf, reasonDescriptions, taskSummarySchema } from '../../contract/index.js';
import { type Database, holdsText, inTransaction } from '../../platform/database/index.js';
import { listArtifacts } from '../artifacts/index.js';
import type { Queue } from '../queue/index.js';
import { retryTask } from './lineage.js';
import { taskMetrics } from './metrics.js';
import { newestIn } from './newest.js';
import { ensureItem } from './owner.js';
import { findRow, toTask } from './row.js';
import type { NewTask, TaskFilter, Tasks } from './types.js';
import type { NewRow, TaskWriter } from './writer.js';

export function createTasks({
  db: database,
  writer,
  queue,
}: {
  db: Database;
  writer: TaskWriter;
  queue: Queue;
}): Tasks {
  async function events(id: string, after = 0) {
    const rows = await database
      .selectFrom('task_events')
      .selectAll()
      .where('task_id', '=', id)
      .where('id', '>', after)
      .orderBy('id')
      .execute();
    return rows.map((row) => ({
      id: row.id,
      at: new Date(row.at).toISOString(),
      type: row.type,
      data: JSON.parse(row.data),
    }));
  }

  return {
    events,
    get: async (id, db = database) => toTask(await findRow(db, id)),
    list: (filter, db = database) => listTasks(db, filter),
    record: (id, type, data, db = database) => writer.record(db, id, type, data),
    metrics: (repositoryIds) => taskMetrics(database, repositoryIds),

    signal: (signal) => queue.wake(database, { signal }),
    wake: (task_id) => queue.wake(database, { task_id }),

    create: (task, db = database) =>
      inTransaction(db, async (trx) => {
        const { item, idempotencyKey: key, repository, title } = task;
        const earlier =
          key && (await trx.selectFrom('tasks').selectAll().where('idempotency_key', '=', key).executeTakeFirst());
        if (earlier) return { task: toTask(earlier), created: false };
        const itemId = 'id' in item ? item.id : await ensureItem(trx, { ...item, repositoryId: repository.id, title });
        const row = await writer.insert(trx, toRow(task, itemId));
        await writer.announce(trx, row);
        return { task: toTask(row), created: true };
      }),

    async detail(id) {
      const task = taskSummarySchema.parse(toTask(await findRow(database, id)));
      const timeline = (await events(task.id)).map(({ at, type, data }) => ({ at, type, data }));
      return { ...task, artifacts: await listArtifacts(database, task.id), events: timeline };
    },

    cancel: (id, reason, db = database) =>
      inTransaction(db, async (trx) => {
        const { uid } = await findRow(trx, id);
        const error = cancellationSentence(reason);
        const row = await writer.transition(
          trx,
          uid,
          'cancelled',
          { terminal_reason: reason, error },
          { message: error },
        );
        if (row) await queue.removeIfIdle(trx, uid);
        return toTask(row ?? (await findRow(trx, uid)));
      }),

    async retry(id, options, db = database) {
      return toTask(await inTransaction(db, (trx) => retryTask(trx, { writer, queue }, id, options)));
    },

    attachPullRequest: (id, { number, url }, db = database) =>
      inTransaction(db, async (trx) => {
        const row = await trx
          .updateTable('tasks')
          .set({ pull_number: number, pull_url: url })
          .where('uid', '=', id)
          .where('pull_number', 'is', null)
          .returningAll()
          .executeTakeFirst();
        if (!row) return;
        await writer.record(trx, id, 'pull_request.ready', { number, url, message: `Pull request ${url}` });
        await writer.announce(trx, row);
      }),

    approveHost: (id, host) =>
      inTransaction(database, async (trx) => {
        const row = await findRow(trx, id);
        const approved_hosts = JSON.stringify([...new Set([...toTask(row).approvedHosts, host])]);
        await trx.updateTable('tasks').set({ approved_hosts }).where('id', '=', row.id).execute();
        await writer.record(trx, row.uid, 'network.approved', { host, message: `${host} was allowed for this task` });
        return toTask({ ...row, approved_hosts });
      }),
  };
}

const RETRY = '`pullwright task retry` continues from any saved work';

/** A retry reads the forge again, so alone it would only be cancelled for the same reason. */
const remedies: Record<CancelReason, string> = {
  cancelled_by_user: RETRY,
  cancelled_issue_closed: `once it is reopened, ${RETRY}`,
  cancelled_pr_closed: `once it is reopened, ${RETRY}`,
  cancelled_unassigned: 'assigning it again starts afresh',
  cancelled_label_removed: 'applying it again starts afresh',
};

export function cancellationSentence(reason: CancelReason): string {
  return `Cancelled because ${reasonDescriptions[reason]}; ${remedies[reason]}.`;
}

function toRow(task: NewTask, itemId: string): NewRow {
  return {
    item_id: itemId,
    item_kind: task.item.kind,
    correlation_id: task.correlationId ?? randomUUID(),
    idempotency_key: task.idempotencyKey,
    job_type: task.jobType,
    repository_id: task.repository.id,
    repository: task.repository.name,
    title: task.title.replaceAll('\0', ''),
    input: JSON.stringify(task.input),
    overrides: JSON.stringify(task.overrides ?? {}),
    agent: task.agent,
    model: task.model,
    effort: task.effort,
    base_branch: task.baseBranch,
    issue_key: task.issueKey,
    issue_number: task.targetPullNumber ?? issueNumberOf(task.issueKey ?? null),
    target_pull_number: task.targetPullNumber,
    trigger_label: task.triggerLabel,
    requested_by: task.requestedBy,
    serial_key: task.serialKey,
    run_after: task.notBefore,
    reserved_for: task.reservedFor,
  };
}

async function listTasks(db: Database, filter: TaskFilter) {
  if (filter.repositoryIds?.length === 0 || filter.states?.length === 0 || filter.outcomes?.length === 0) return [];
  let query = db
    .selectFrom('tasks')
    .selectAll()
    .where((row) =>
      row.and({
        job_type: filter.jobType,
        item_id: filter.itemId,
        issue_key: filter.issueKey,
        issue_number: filter.issueNumber,
        target_pull_number: filter.targetPullNumber,
        pull_number: filter.pullNumber,
        lineage_root: filter.lineageRootId,
        correlation_id: filter.correlationId,
        agent: filter.agent,
      }),
    )
    .orderBy('id', 'desc');
  if (filter.outcomes) query = query.where('outcome', 'in', filter.outcomes);
  if (filter.before) query = query.where('id', '<', (await findRow(db, filter.before)).id);
  if (filter.oldest) query = query.where('id', '>=', (await findRow(db, filter.oldest)).id);
  if (filter.search) query = query.where(holdsText('title', filter.search));
  if (filter.limit && (filter.repositoryIds?.length ?? 1) * (filter.states?.length ?? 1) > 1) {
    const ids = (await newestIn(query, filter, filter.limit)).map(({ id }) => id);
    return ids.length > 0 ? (await query.clearWhere().where('id', 'in', ids).execute()).map(toTask) : [];
  }
  if (filter.repositoryIds) query = query.where('repository_id', 'in', filter.repositoryIds);
  if (filter.states) query = query.where('state', 'in', filter.states);
  if (filter.limit !== undefined) query = query.limit(filter.limit);
  return (await query.execute()).map(toTask);
}
