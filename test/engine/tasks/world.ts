import { randomUUID } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { jobNameSchema } from '../../../src/contract/index.js';
import { Queue, tableDispatcher } from '../../../src/engine/queue/index.js';
import { createTasks, Replacements, TaskLeases, TaskWriter } from '../../../src/engine/tasks/index.js';
import { openDatabase } from '../../../src/platform/database/index.js';
import { createRedactor } from '../../../src/platform/secrets/index.js';
import { tempDir } from '../../support/temp.js';

export const GRACE = 1000;

export async function openDb(url?: string) {
  const db = await openDatabase({ dataDir: tempDir(), url });
  onTestFinished(() => db.destroy());
  if (!url) await db.executeQuery({ sql: 'pragma synchronous = off', parameters: [] });
  return db;
}

/** The tasks and their queue as one process has them, with no pipeline. */
export function world(db, dispatcher = tableDispatcher) {
  const queue = new Queue(db, dispatcher);
  const writer = new TaskWriter(queue, createRedactor());
  const tasks = createTasks({ db, writer, queue });
  async function create(repository = 'a', more = {}) {
    const item = { kind: 'submission', key: randomUUID() };
    const asked = { jobType: 'processGitHubIssue', title: 'T', input: {}, agent: 'x', model: null, baseBranch: null };
    return (await tasks.create({ ...asked, item, repository: { id: repository, name: repository }, ...more })).task;
  }
  function newWorker(more = {}) {
    const claimant = { workerId: randomUUID(), machineId: 'here', leaseMs: GRACE, reservedOnly: false };
    return new TaskLeases({ db, queue, writer }, { ...claimant, jobTypes: jobNameSchema.options, ...more });
  }
  return { db, queue, tasks, create, newWorker, replacements: new Replacements(db, writer, queue) };
}
