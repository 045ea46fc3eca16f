import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { hasProgram, isRoot, run, say } from './shell.mjs';

const VERSION = '1.25.5';

// Gitea refuses to run as root, and the user that the tests give it cannot enter root's home.
const shared = '/var/cache/pullwright-test/gitea';
const personal = join(homedir(), '.cache/pullwright-test/gitea');

export function ensureGitea() {
  if (hasProgram('gitea') || [shared, personal].some((prefix) => existsSync(join(prefix, 'bin/gitea')))) return;
  if (!hasProgram('micromamba')) {
    return say('The tests that need Gitea are skipped; to run them, put gitea or micromamba on your PATH.');
  }
  const prefix = isRoot ? shared : personal;
  say(`Installing Gitea ${VERSION} from conda-forge into ${prefix}.`);
  rmSync(prefix, { recursive: true, force: true });
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  if (run(['micromamba', 'create', ...options, `gitea=${VERSION}`])) return;
  rmSync(prefix, { recursive: true, force: true });
  say('Gitea could not be installed; the tests that need it are skipped.');
}
