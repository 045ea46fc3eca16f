import { join } from 'node:path';
import { PROJECT } from './scope.mjs';
import { EDITING_AGENT } from './service.mjs';

/** Clones once, as a person would. Each call of the result runs `baseline.sh`, and gives the times of its phases. */
export async function prepareBaseline(scope, origin, cloneOptions = []) {
  const dir = scope.folder();
  const clone = join(dir, 'clone');
  const plainGit = { GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };
  const cloning = ['clone', '--quiet', '--no-local', '--no-checkout', ...cloneOptions, origin, clone];
  await scope.run('git', cloning, { env: plainGit });
  let runs = 0;
  return async (variables) => {
    const args = [clone, join(dir, 'worktree'), `baseline-${++runs}`, EDITING_AGENT];
    const env = { ...plainGit, ...variables };
    const startedAt = Date.now();
    const printed = await scope.run(join(PROJECT, 'bench/baseline.sh'), args, { env });
    const [agentAt, committedAt, pushedAt, openedAt, cleanedAt] = printed.trim().split('\n').map(Number);
    return { startedAt, agentAt, committedAt, pushedAt, openedAt, cleanedAt };
  };
}
