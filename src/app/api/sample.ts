import { cp, readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { PullwrightError } from '../../contract/index.js';
import { type Environment, packagePath } from '../../platform/config/index.js';

/** The repository's name is its real path. */
export const sampleName = async ({ dataDir }: Environment) => join(await realpath(dataDir), 'sample');

/** Makes the bundled sample a repository in that folder, and gives the way to run git there. */
export async function createSample(repo: string, environment: Environment) {
  await cp(packagePath('assets/sample'), repo, { recursive: true });
  const env = { PATH: environment.raw.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  const git = async (...args: string[]) => (await execa('git', args, { cwd: repo, env, extendEnv: false })).stdout;
  await git('init', '--initial-branch=main').catch((cause) => {
    throw new PullwrightError('invalid_config', 'git did not run; install git 2.39 or later.', { cause });
  });
  await git('add', '--all');
  await git('-c', 'user.name=Sample', '-c', 'user.email=sample@example.com', 'commit', '--message=Split a bill');
  return git;
}

/** Without an agent, a script stands in for one. */
export async function sampleTask(agent: string | undefined) {
  const read = (name: string) => readFile(packagePath(`assets/demo/${name}`), 'utf8');
  return { prompt: await read('task.md'), agentCommand: agent ? undefined : await read('stand-in.sh') };
}
