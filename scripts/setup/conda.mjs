import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { hasProgram, isRoot, run, say } from './shell.mjs';

export const ensureGitea = () => hasProgram('gitea') || ensureProgram('gitea', '1.25.5');
export const ensureGlab = () => hasProgram('glab') || ensureProgram('glab', '1.91.0');
export const ensureUv = () => ensureProgram('uv', '0.12.21');

function ensureProgram(name, version) {
  // Tests run these as another user, who cannot enter root's home.
  const [shared, personal] = ['/var/cache', join(homedir(), '.cache')].map((root) =>
    join(root, 'pullwright-test', name),
  );
  if ([shared, personal].some((prefix) => existsSync(join(prefix, 'bin', name)))) return;
  if (!hasProgram('micromamba')) {
    return say(`The tests that need ${name} are skipped; to run them, put micromamba on your PATH.`);
  }
  const prefix = isRoot ? shared : personal;
  say(`Installing ${name} ${version} from conda-forge into ${prefix}.`);
  rmSync(prefix, { recursive: true, force: true });
  const options = ['--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  if (run(['micromamba', 'create', ...options, `${name}=${version}`])) return;
  rmSync(prefix, { recursive: true, force: true });
  say(`${name} could not be installed; the tests that need it are skipped.`);
}
