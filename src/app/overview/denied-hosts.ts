import { compileAllowlist, entryFor } from '../../adapters/gateway/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { OverviewParts } from './piece.js';

/** Each with its latest reason. */
export async function deniedHosts({ tasks, repos, settings }: OverviewParts, task: Task) {
  const denials = (await tasks.events(task.id)).filter(({ type }) => type === 'network.denied');
  if (denials.length === 0) return [];
  const allowlists = [
    ['instance', (await settings.read()).agent_network_allow],
    ['repository', (await repos.get(task.repositoryId)).allowedHosts],
    ['task', task.approvedHosts],
  ] as const;
  const hosts = denials.map(({ at, data }) => {
    const destination = { host: String(data.host), port: Number(data.port) };
    const approvable = !data.internal;
    const [allowedFor = null] =
      allowlists.find(
        ([scope, entries]) => (approvable || scope === 'instance') && compileAllowlist(entries)(destination),
      ) ?? [];
    return { host: entryFor(destination), reason: String(data.reason), at, approvable, allowedFor } as const;
  });
  return [...new Map(hosts.map((denial) => [denial.host, denial])).values()];
}

/** Those that an administrator could still allow for it. */
export async function hostsToAllow(parts: OverviewParts, task: Task, since = 0): Promise<string[]> {
  return (await deniedHosts(parts, task)).flatMap(({ host, at, approvable, allowedFor }) =>
    approvable && !allowedFor && Date.parse(at) > since ? host : [],
  );
}
