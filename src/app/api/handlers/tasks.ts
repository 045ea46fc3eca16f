import { InvalidField, isTerminal, type WorkItemAction } from '../../../contract/index.js';
import { type Caller, callerName } from '../../../domain/access/index.js';
import { listedRepositories, readInstruction, visibleRepository, visibleTask } from '../../../engine/intake/index.js';
import { searchWindow, type Task } from '../../../engine/tasks/index.js';
import { inTransaction, readPage } from '../../../platform/database/index.js';
import { pieceOf, requestOf, requireAction, retryAsAsked } from '../../overview/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function taskHandlers(parts: ApiParts) {
  const { db, tasks, repos, intake, extensions, logs, messages, redactor } = parts;

  async function taskFor(action: WorkItemAction['name'], caller: Caller, id: string): Promise<Task> {
    const task = await visibleTask(tasks, caller, id);
    requireAction(action, await pieceOf(parts, task.workItemId), task);
    return task;
  }

  return {
    async listTasks({ repository, state, outcome, limit, ...filter }, caller) {
      const repositoryIds = await listedRepositories(parts, caller, repository);
      const oldest = filter.search ? await searchWindow(db, filter.before, repositoryIds) : undefined;
      const wanted = { ...filter, repositoryIds, states: state, outcomes: outcome, oldest };
      const page = await readPage(limit, (limit) => tasks.list({ ...wanted, limit }));
      return { tasks: page.rows, next: page.next ?? oldest ?? null };
    },

    async getTask({ id }, caller) {
      return tasks.detail((await visibleTask(tasks, caller, id)).id);
    },

    async getTaskInstruction({ id }, caller) {
      return { instruction: redactor.redact(requestOf(await visibleTask(tasks, caller, id))) || null };
    },

    async readTaskLog({ id, after }, caller) {
      return logs.read((await visibleTask(tasks, caller, id)).id, after);
    },

    async readTaskLogTail({ id, before }, caller) {
      return logs.tail((await visibleTask(tasks, caller, id)).id, before);
    },

    async submitTask(
      { repository, maxCostUsd, idempotencyKey, extensionProfile, allowExtensionWrites = false, ...submission },
      caller,
    ) {
      if (allowExtensionWrites && !extensionProfile)
        throw new InvalidField('allowExtensionWrites', 'needs a profile; choose one, or leave it out');
      const request = extensionProfile && {
        selection: extensionProfile,
        memberId: caller.memberId,
        allowWrite: allowExtensionWrites,
      };
      const { task } = await intake.submit({
        ...submission,
        idempotencyKey: idempotencyKey && `${caller.memberId}:${idempotencyKey}`,
        profile: request ? { request, extensions } : undefined,
        repository: await visibleRepository(repos, caller, repository),
        overrides: maxCostUsd ? { maxCostUsd } : {},
        requestedBy: caller.login,
      });
      return tasks.detail(task.id);
    },

    async stopTask({ id }, caller) {
      const task = await visibleTask(tasks, caller, id);
      const piece = await pieceOf(parts, task.workItemId);
      await inTransaction(db, async (trx) => {
        // Read again, since it may have begun to publish.
        const present = await tasks.get(task.id, trx);
        if (!isTerminal(present.state)) requireAction('stop', piece, present);
        await tasks.cancel(task.id, 'cancelled_by_user', trx);
      });
      return tasks.detail(task.id);
    },

    async retryTask({ id, maxCostUsd, ...choices }, caller) {
      const request = { ...choices, maxCostUsd: maxCostUsd || undefined, requestedBy: caller.login };
      return tasks.detail((await retryAsAsked(parts, await visibleTask(tasks, caller, id), request)).id);
    },

    async replyToTask({ id, text }, caller) {
      const task = await taskFor('reply', caller, id);
      const remark = {
        author: callerName(caller),
        body: readInstruction(text),
        verbatim: true,
        at: Date.now(),
        url: null,
        uploads: [],
      };
      return tasks.detail((await messages.send(db, task.id, remark)).id);
    },

    async followUpTask({ id, maxCostUsd, ...request }, caller) {
      const followUp = { ...request, overrides: maxCostUsd ? { maxCostUsd } : {}, requestedBy: caller.login };
      return tasks.detail((await intake.followUp(await taskFor('follow_up', caller, id), followUp)).id);
    },

    async revertTask({ id, expectedHead }, caller) {
      const task = await taskFor('revert', caller, id);
      return tasks.detail((await intake.revert(task, { expectedHead, requestedBy: caller.login })).id);
    },

    getLlmMetrics: (_, caller) => tasks.metrics(caller.repositoryIds),
  } satisfies Partial<Handlers>;
}
