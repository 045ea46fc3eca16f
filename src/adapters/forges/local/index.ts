import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PullwrightError } from '../../../contract/index.js';
import type { Adapter, ForgeContext } from '../adapter.js';
import { findings } from '../rest/hosted.js';
import { isAddress } from '../sources.js';

/** A git repository on this machine: no issues and no pull requests, and the result is a branch. */
export function createLocal({ environment }: ForgeContext): Adapter {
  async function git(folder: string, ...args: string[]) {
    const { execa } = await import('execa');
    const env = { PATH: environment.raw.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
    // The operator named this folder, and these commands run nothing that its configuration names.
    const options = { env, extendEnv: false, reject: false, timeout: 30_000 };
    const result = await execa('git', ['-c', 'safe.directory=*', '-C', folder, ...args], options);
    if (result.code === 'ENOENT') throw new PullwrightError('invalid_config', 'git is not on PATH; install it.');
    return result;
  }

  const notARepository = (folder: string) =>
    new PullwrightError(
      'forge_not_found',
      existsSync(folder)
        ? `${folder} is not a git repository; run git init there and commit, or give another folder.`
        : `There is no folder ${folder}; check the path.`,
    );

  async function locate(folder: string): Promise<string> {
    const gitDir = await git(folder, 'rev-parse', '--absolute-git-dir');
    if (gitDir.failed) throw notARepository(folder);
    const top = await git(folder, 'rev-parse', '--show-toplevel');
    return realpath(top.failed ? gitDir.stdout.replace(/\/\.git$/, '') : top.stdout);
  }

  return {
    configured: true,
    nameOf(source) {
      if (/^file:\/\/(localhost)?\//i.test(source)) return resolve(pathOf(source));
      if (source === '' || isAddress(source)) return null;
      const path = resolve(source.replace(/^~(?=\/|$)/, () => environment.home));
      return /^[./~]/.test(source) || existsSync(path) ? path : null;
    },
    locate,
    open: (folder) => ({
      remote: { url: folder },
      hosts: [],
      issues: null,
      pullRequests: null,
      async branchExists(branch) {
        const { exitCode } = await git(folder, 'show-ref', '--verify', '--quiet', `refs/heads/${branch}`);
        if (exitCode !== 0 && exitCode !== 1) throw notARepository(folder);
        return exitCode === 0;
      },
      readOnlyToken: async () => null,
      diagnose: () =>
        findings(folder, async () => [{ status: 'ok', detail: `Results become branches in ${await locate(folder)}.` }]),
    }),
    diagnose: async () => [],
  };
}

function pathOf(fileUrl: string): string {
  try {
    return fileURLToPath(fileUrl);
  } catch {
    throw new PullwrightError('invalid_input', `${fileUrl} is not a valid file address; give the folder's path.`);
  }
}
