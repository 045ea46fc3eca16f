import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import { type JobName, PullwrightError } from '../../contract/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import { isUnderWay, type Task, type Tasks } from '../tasks/index.js';
import type { Remark } from './remarks.js';

export interface Message extends Remark {
  id: number;
  key: string;
  taskId: string;
  workId: string;
  /** A question of the agent's. */
  fromAgent: boolean;
  /** An agent has been started with it. */
  isHeard: boolean;
}

/** Goals and plans have conversations of their own. */
const TALKING_JOBS: JobName[] = ['processGitHubIssue', 'processPullRequestComment', 'processMergeConflict'];

export const awaitsInput = (task: Task) => task.outcome === 'needs_input' && task.replacedByTaskId === null;

/** Whether a message would still reach its agent before anything is published. */
export function takesMessages(task: Task): boolean {
  if (task.agent === null || !TALKING_JOBS.includes(task.jobType)) return false;
  return awaitsInput(task) || (isUnderWay(task) && task.state !== 'publishing' && task.commit === null);
}

/** That person's last message, unless the agent has asked something new since: the same words then mean something else. */
export function lastMessageOf(messages: Message[], login: string): Message | undefined {
  const at = messages.findLastIndex(({ author, fromAgent }) => author === login && !fromAgent);
  const questionIn = (some: Message[]) => some.findLast(({ fromAgent }) => fromAgent)?.body;
  return questionIn(messages) === questionIn(messages.slice(0, at)) ? messages[at] : undefined;
}

/** What people tell a piece of work after they have asked for it. All tasks that share its files share these. */
export class Messages {
  constructor(private readonly parts: { db: Database; tasks: Tasks }) {}

  /** Gives the task that will hear it: this one, or one that continues it where it awaits input. */
  send(db: Database, taskId: string, remark: Remark): Promise<Task> {
    const { tasks } = this.parts;
    return inTransaction(db, async (trx) => {
      const given = await tasks.get(taskId, trx);
      if (!takesMessages(given)) throw replyRefusal(given);
      const task = awaitsInput(given) ? await tasks.retry(given.id, { requestedBy: remark.author }, trx) : given;
      await this.insert(trx, task, remark, { from_agent: 0, heard: 0 });
      await tasks.record(task.id, 'message.received', { message: `${remark.author} sent a message` }, trx);
      return task;
    });
  }

  /** In the transaction that ends the task which asks. */
  addQuestion(trx: Database, task: Task, body: string): Promise<void> {
    const remark = { author: task.agent ?? 'The agent', body, verbatim: true, at: Date.now(), url: null, uploads: [] };
    return this.insert(trx, task, remark, { from_agent: 1, heard: 1 });
  }

  /** Oldest first. */
  ofWork(workId: string, db = this.parts.db): Promise<Message[]> {
    return this.list(db, 'work_id', [workId]);
  }

  /** Oldest first; one that went to several tasks is there once. */
  async ofItems(itemIds: string[], db = this.parts.db): Promise<Message[]> {
    const all = itemIds.length > 0 ? await this.list(db, 'item_id', itemIds) : [];
    return [...new Map(all.map((message) => [message.key, message])).values()];
  }

  async hasUnheard(workId: string): Promise<boolean> {
    const unheard = this.parts.db.selectFrom('task_messages').select('id').where('heard', '=', 0);
    return (await unheard.where('work_id', '=', workId).limit(1).executeTakeFirst()) !== undefined;
  }

  async markHeard(trx: Database, messages: Message[]): Promise<void> {
    const ids = messages.map(({ id }) => id);
    await trx.updateTable('task_messages').set({ heard: 1 }).where('id', 'in', ids).execute();
  }

  /** A message may come in the moment that its task ends with a question, and may be the answer. */
  async continueAnswered(itemId: string): Promise<void> {
    const { db, tasks } = this.parts;
    const unheard = db
      .selectFrom('task_messages')
      .select('task_id')
      .where('item_id', '=', itemId)
      .where('heard', '=', 0);
    for (const { task_id } of await unheard.distinct().execute()) {
      await inTransaction(db, async (trx) => {
        if (awaitsInput(await tasks.get(task_id, trx))) await tasks.retry(task_id, {}, trx);
      });
    }
  }

  private async list(db: Database, column: 'work_id' | 'item_id', ids: string[]): Promise<Message[]> {
    return (await db.selectFrom('task_messages').selectAll().where(column, 'in', ids).orderBy('id').execute()).map(
      toMessage,
    );
  }

  private async insert(trx: Database, task: Task, remark: Remark, flags: { from_agent: number; heard: number }) {
    const owner = { item_id: task.workItemId, work_id: task.workId, task_id: task.id };
    const row = { ...owner, ...flags, key: remark.key ?? randomUUID(), remark: JSON.stringify(remark) };
    await trx.insertInto('task_messages').values(row).execute();
  }
}

export function replyRefusal(task: Task): PullwrightError {
  const conflict = (problem: string) => new PullwrightError('conflict', `Task ${task.id} ${problem}.`);
  if (task.replacedByTaskId) return conflict(`was continued by ${task.replacedByTaskId}; reply to that one`);
  if (task.agent === null || !TALKING_JOBS.includes(task.jobType))
    return conflict('is of a kind that takes no replies');
  if (isUnderWay(task)) return conflict('is being published; send this as a follow-up once it has ended');
  return conflict(
    `has ended without a question; ${task.commit ? 'send this as a follow-up' : 'retry it, or start a new task'}`,
  );
}

function toMessage(row: Selectable<Tables['task_messages']>): Message {
  const facts = { id: row.id, key: row.key, taskId: row.task_id, workId: row.work_id };
  return { ...JSON.parse(row.remark), ...facts, fromAgent: row.from_agent === 1, isHeard: row.heard === 1 };
}
