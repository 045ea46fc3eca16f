import { execFileSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { hasProgram, isRoot, run, SetupError, say } from './shell.mjs';

// Under root, the sandbox's user must be able to reach Node.js.
const CACHE = isRoot ? '/var/cache/pullwright-test' : join(homedir(), '.cache/pullwright-test');

function ensure(name, program, command, env) {
  const prefix = join(CACHE, name);
  if (existsSync(join(prefix, 'bin', program))) return prefix;
  say(`Installing ${name} into ${prefix}.`);
  rmSync(prefix, { recursive: true, force: true });
  if (run([...command, '--prefix', prefix], { env })) return prefix;
  rmSync(prefix, { recursive: true, force: true });
  throw new SetupError(`${name} could not be installed; mend what is reported above.`);
}

/** Another Node.js, from conda-forge, with another npm. `folders` go first on the PATH. */
export function nodeWithNpm(node, npm) {
  if (!hasProgram('micromamba'))
    throw new SetupError('Other versions of Node.js need micromamba; put it on your PATH.');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const prefix = ensure(`node-${node}`, 'node', [
    'micromamba',
    'create',
    '--yes',
    '--quiet',
    ...channel,
    `nodejs=${node}`,
  ]);
  // npm refuses to install a release of itself that the running Node.js is too old for.
  const env = { PATH: `${join(prefix, 'bin')}:${process.env.PATH}` };
  const npmPrefix = ensure(`npm-${npm}`, 'npm', ['npm', 'install', '--global', '--loglevel=error', `npm@${npm}`], env);
  const folders = [npmPrefix, prefix].map((folder) => join(folder, 'bin'));
  const version = (program) =>
    execFileSync(program, ['--version'], { env: { PATH: folders.join(':') } })
      .toString()
      .trim();
  return { prefix, folders, description: `Node.js ${version('node')} and npm ${version('npm')}` };
}
