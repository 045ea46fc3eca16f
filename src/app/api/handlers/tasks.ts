import { callerName } from '../../../domain/access/index.js';
import { readInstruction, visibleRepository, visibleTask } from '../../../engine/intake/index.js';
import { searchWindow } from '../../../engine/tasks/index.js';
import { remarksOf } from '../../../features/pull-requests/index.js';
import { readPage } from '../../../platform/database/index.js';
import { InvalidField } from '../errors.js';
import type { ApiParts, Handlers } from '../types.js';

export function taskHandlers({ db, tasks, repos, intake, extensions, logs, messages, redactor }: ApiParts) {
  return {
    async listTasks({ repository, state, outcome, limit, ...filter }, caller) {
      const repositoryIds = repository
        ? [(await visibleRepository(repos, caller, repository)).id]
        : caller.repositoryIds;
      const oldest = filter.search ? await searchWindow(db, filter.before, repositoryIds) : undefined;
      const wanted = { ...filter, repositoryIds, states: state, outcomes: outcome, oldest };
      const page = await readPage(limit, (limit) => tasks.list({ ...wanted, limit }));
      return { tasks: page.rows, next: page.next ?? oldest ?? null };
    },

    async getTask({ id }, caller) {
      return tasks.detail((await visibleTask(tasks, caller, id)).id);
    },

    async getTaskInstruction({ id }, caller) {
      const task = await visibleTask(tasks, caller, id);
      const { request } = task.input;
      const texts = typeof request === 'string' ? [request] : remarksOf(task).map(({ body }) => body);
      return { instruction: redactor.redactDeep(texts.join('\n\n')) || null };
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
      await tasks.cancel(task.id, 'cancelled_by_user');
      return tasks.detail(task.id);
    },

    async retryTask({ id, allowSecret, allowFindings, maxCostUsd }, caller) {
      const task = await visibleTask(tasks, caller, id);
      const options = { allowSecret, allowFindings, maxCostUsd: maxCostUsd || undefined, requestedBy: caller.login };
      return tasks.detail((await tasks.retry(task.id, options)).id);
    },

    async replyToTask({ id, text }, caller) {
      const task = await visibleTask(tasks, caller, id);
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
      return tasks.detail((await intake.followUp(await visibleTask(tasks, caller, id), followUp)).id);
    },

    async revertTask({ id, expectedHead }, caller) {
      const task = await visibleTask(tasks, caller, id);
      return tasks.detail((await intake.revert(task, { expectedHead, requestedBy: caller.login })).id);
    },

    getLlmMetrics: (_, caller) => tasks.metrics(caller.repositoryIds),
  } satisfies Partial<Handlers>;
}
