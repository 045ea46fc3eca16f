import { allowlistEntryProblem, compileAllowlist, entryFor } from '../../../adapters/gateway/index.js';
import { isTerminal, PullwrightError } from '../../../contract/index.js';
import { visibleTask } from '../../../engine/intake/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { InvalidField } from '../errors.js';
import type { ApiParts, Handlers } from '../types.js';

/** Each with its latest reason. */
export async function deniedHosts({ tasks, repos }: ApiParts, task: Task) {
  const denials = (await tasks.events(task.id)).filter(({ type }) => type === 'network.denied');
  if (denials.length === 0) return [];
  const forRepository = compileAllowlist((await repos.get(task.repositoryId)).allowedHosts);
  const forTask = compileAllowlist(task.approvedHosts);
  const hosts = denials.map(({ at, data }) => {
    const destination = { host: String(data.host), port: Number(data.port) };
    const approvable = !data.internal;
    const scope = forRepository(destination) ? 'repository' : 'task';
    const isAllowed = approvable && (forRepository(destination) || forTask(destination));
    const allowedFor = isAllowed ? scope : null;
    return { host: entryFor(destination), reason: String(data.reason), at, approvable, allowedFor } as const;
  });
  return [...new Map(hosts.map((denial) => [denial.host, denial])).values()];
}

export function deniedHostHandlers(parts: ApiParts) {
  const { tasks, repos } = parts;
  return {
    async listDeniedHosts({ id }, caller) {
      return { hosts: await deniedHosts(parts, await visibleTask(tasks, caller, id)) };
    },

    async approveHost({ id, host: typed, scope, retry }, caller) {
      const task = await visibleTask(tasks, caller, id);
      const host = typed.toLowerCase();
      const problem = allowlistEntryProblem(host);
      if (problem) throw new InvalidField('host', `is not valid (${problem})`);
      const internal = (await deniedHosts(parts, task)).find((denial) => denial.host === host && !denial.approvable);
      if (internal) throw new PullwrightError('invalid_input', internal.reason);

      if (scope === 'repository') {
        await repos.allowHost(task.repositoryId, host);
        await tasks.record(task.id, 'network.approved', { host, message: `${host} was allowed for this repository` });
      } else {
        await tasks.approveHost(task.id, host);
      }
      const retries = retry && isTerminal((await tasks.get(task.id)).state);
      return tasks.detail(retries ? (await tasks.retry(task.id, { requestedBy: caller.login })).id : task.id);
    },
  } satisfies Partial<Handlers>;
}
