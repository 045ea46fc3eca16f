import { mkdirSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { type Finding, messageOf } from '../../contract/index.js';
import { createCommit, type Identity } from './committer.js';
import { removeTree, writeGitDirectory } from './files.js';
import type { Runner } from './runner.js';

/** The first that signs with SSH keys. */
const MINIMUM_VERSION = '2.34';

export async function diagnose(git: Runner, identity: Identity, dataDir: string): Promise<Finding[]> {
  const version = /\d+\.\d+(\.\d+)?/.exec((await git.attempt(['version'])).stdout.toString())?.[0];
  if (!version || version.localeCompare(MINIMUM_VERSION, 'en', { numeric: true }) < 0) {
    const detail = version ? `git ${version} is too old.` : 'git was not found on the PATH.';
    return [{ subject: 'git', status: 'problem', detail, remedy: `Install git ${MINIMUM_VERSION} or later.` }];
  }
  const found: Finding = { subject: 'git', status: 'ok', detail: `git ${version}` };
  return identity.PROPR_SIGNING_KEY ? [found, await trySigning(git, identity, dataDir)] : [found];
}

async function trySigning(runner: Runner, identity: Identity, dataDir: string): Promise<Finding> {
  const subject = 'commit signing';
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  const git = runner.at(await mkdtemp(join(dataDir, 'signing-')));
  try {
    writeGitDirectory(git.gitDir);
    await createCommit(git, identity, { tree: await git.text(['mktree']), parents: [], message: 'Test' });
    return {
      subject,
      status: 'ok',
      detail: `Commits are signed as ${identity.PROPR_GIT_EMAIL ?? identity.PROPR_GIT_NAME}.`,
    };
  } catch (error) {
    return { subject, status: 'problem', detail: 'PROPR_SIGNING_KEY does not work.', remedy: messageOf(error) };
  } finally {
    await removeTree(git.gitDir);
  }
}
