import { type Finding, messageOf, type Repository } from '../../contract/index.js';
import { diagnosePrices } from '../../engine/pipeline/index.js';
import { diagnoseBranchRules } from '../../features/issues/index.js';
import type { Environment } from '../../platform/config/index.js';
import { type Instance, openInstance } from './instance.js';

export async function diagnose(environment: Environment): Promise<Finding[]> {
  return examine('configuration', async () => {
    const instance = await openInstance(environment);
    try {
      return await diagnoseInstance(instance);
    } finally {
      await instance.close();
    }
  });
}

export async function diagnoseInstance(instance: Instance): Promise<Finding[]> {
  const { git, sandboxes, accounts, forges, repos, redactor } = instance;
  const findings = await Promise.all([
    examine('git', () => git.diagnose()),
    instance.leavesTasksToOthers ? [] : examine('sandbox', () => sandboxes.get().diagnose()),
    examine('agents', () => accounts.diagnose()),
    examine('prices', () => diagnosePrices(instance)),
    examine('forges', () => forges.diagnose()),
    ...(await repos.list()).map((repository) => diagnoseRepository(instance, repository)),
    ...(await repos.list()).map((repository) => diagnoseTracker(instance, repository)),
  ]);
  return redactor.redactDeep(findings.flat());
}

async function diagnoseRepository(instance: Instance, repository: Repository): Promise<Finding[]> {
  const access = await examine(repository.name, () => instance.repos.forge(repository).diagnose());
  if (access.some(({ status }) => status === 'problem')) return access;
  return [...access, ...(await examine(repository.name, () => diagnoseBranchRules(instance, repository)))];
}

export async function diagnoseTracker({ trackers }: Instance, { name, tracker }: Repository): Promise<Finding[]> {
  if (!tracker) return [];
  const subject = `${name} (${tracker.kind})`;
  return examine(subject, async () => {
    const { project } = await trackers.resolve(tracker);
    const { login } = await trackers.open(tracker).self();
    return [{ subject, status: 'ok', detail: `Reads the issues of ${project} as ${login}.` }];
  });
}

/** One part that cannot even be examined must not hide what is known of the others. */
async function examine(subject: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [{ subject, status: 'problem', detail: messageOf(error) }];
  }
}
