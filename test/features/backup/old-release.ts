import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { TestService } from '../../support/service.js';

const COMMIT = '6bdbdd6';
const root = fileURLToPath(new URL('../../..', import.meta.url));
/** Inside the checkout, where its imports find today's `node_modules`. */
const built = join(root, '.cache', `release-${COMMIT}`);

/** Builds the first release's server from this repository's history, once. A shallow clone does not have it. */
export async function buildOldRelease() {
  if (existsSync(built)) return;
  const draft = `${built}.part`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  const paths = ['src', 'assets', 'scripts/build.mjs', 'package.json', 'tsconfig.json'];
  await execa('git', ['archive', COMMIT, ...paths], { cwd: root }).pipe('tar', ['-x', '-C', draft]);
  const script = join(draft, 'scripts/build.mjs');
  writeFileSync(script, readFileSync(script, 'utf8').replace('[buildService(), buildWeb()]', '[buildService()]'));
  await execa(process.execPath, [script]);
  renameSync(draft, built);
}

/** Runs the first release's command with the installation's home, data and variables. */
export function oldCli({ env, home }, args) {
  const options = { env, extendEnv: false, input: '', cwd: home, reject: false };
  const child = execa(process.execPath, [join(built, 'dist/cli/main.js'), ...args], options);
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await child;
  });
  return child;
}

export async function serveOldRelease(installation) {
  const service = new TestService(installation, oldCli(installation, ['serve', '--port', '0']));
  await service.ready();
  return service;
}

/** For either release, since today's typed client does not know the old one's answers. */
export const requester = (service) => async (method, path, input?) => {
  const { status, body } = await service.api(method, `/api${path}`, method === 'GET' ? undefined : (input ?? {}));
  if (status >= 300) throw new Error(`${method} ${path}: ${status} ${JSON.stringify(body)}`);
  return body;
};
