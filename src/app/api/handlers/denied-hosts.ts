import { allowlistEntryProblem } from '../../../adapters/gateway/index.js';
import { InvalidField, isTerminal, PullwrightError } from '../../../contract/index.js';
import { visibleTask } from '../../../engine/intake/index.js';
import { deniedHosts, retryAsAsked } from '../../overview/index.js';
import type { ApiParts, Handlers } from '../types.js';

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
      const present = await tasks.get(task.id);
      const retries = retry && isTerminal(present.state);
      return tasks.detail(retries ? (await retryAsAsked(parts, present, { requestedBy: caller.login })).id : task.id);
    },
  } satisfies Partial<Handlers>;
}
