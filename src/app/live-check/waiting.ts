import { setTimeout as sleep } from 'node:timers/promises';
import { isTerminal, waitSentence } from '../../contract/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { reconcileTopic } from '../../engine/work-items/index.js';
import { failed } from './report.js';
import type { Scratch } from './types.js';

const LIST_LAG_MS = 20_000;
const FORGE_POLL_MS = 500;
const TASK_LIMIT_MINUTES = 5;
const TASK_POLL_MS = 100;

/** A forge's lists lag behind its writes. */
export async function eventually<Value>(
  { request }: Scratch,
  problem: string,
  read: () => Promise<Value | undefined>,
): Promise<Value> {
  for (const deadline = Date.now() + LIST_LAG_MS; ; await sleep(FORGE_POLL_MS)) {
    const value = await read();
    if (value !== undefined) return value;
    if (request.signal?.aborted) throw failed('The check was stopped.');
    if (Date.now() > deadline) throw failed(problem);
  }
}

/** Gives the task once it has ended. One that would have to wait, such as for a budget, is stopped. */
export async function ended(scratch: Scratch, id: string): Promise<Task> {
  const { tasks } = scratch.parts;
  for (const deadline = Date.now() + TASK_LIMIT_MINUTES * 60_000; ; await sleep(TASK_POLL_MS)) {
    const task = await tasks.get(id);
    if (isTerminal(task.state)) {
      await deliver(scratch, [task.workItemId]);
      return task;
    }
    const obstacle =
      (scratch.request.signal?.aborted && 'The check was stopped.') ||
      (task.state === 'waiting' && `The task cannot go on. ${waitSentence(task.waitReason)}`) ||
      (Date.now() > deadline && `The task was still ${task.state} after ${TASK_LIMIT_MINUTES} minutes.`);
    if (!obstacle) continue;
    await tasks.cancel(id, 'cancelled_by_user');
    throw failed(`${obstacle} \`pullwright task get ${id}\` has its timeline.`);
  }
}

/** Sends the comments, labels and statuses that follow from these work items: there may be no service to do so. */
export async function deliver({ parts, repository }: Scratch, workItemIds: string[] = []): Promise<void> {
  for (const id of workItemIds) await parts.scheduler.runDue([reconcileTopic(parts)], id);
  await parts.scheduler.runDue([parts.outbox.topic], repository.id);
}
