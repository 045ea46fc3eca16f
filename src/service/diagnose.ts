import type { Environment } from '../config/index.js';
import { type Finding, messageOf } from '../model/index.js';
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

export async function diagnoseInstance({
  git,
  sandboxes,
  accounts,
  forges,
  repos,
  redactor,
}: Instance): Promise<Finding[]> {
  const findings = await Promise.all([
    examine('git', () => git.diagnose()),
    examine('sandbox', () => sandboxes.get().diagnose()),
    examine('agents', () => accounts.diagnose()),
    examine('forges', () => forges.diagnose()),
    ...(await repos.list()).map((repository) => examine(repository.name, () => repos.forge(repository).diagnose())),
  ]);
  return redactor.redactDeep(findings.flat());
}

/** One part that cannot even be examined must not hide what is known of the others. */
async function examine(subject: string, check: () => Promise<Finding[]>): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [{ subject, status: 'problem', detail: messageOf(error) }];
  }
}
