import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { packagePath } from '../../src/platform/config/index.js';

/** Variables of a service whose sandboxes have `jest`, `mocha` and `vitest` on the PATH, beside Node and Debian's programs. */
export function npmRunnersEnv() {
  const folders = ['test/tools/node_modules', 'node_modules'].map((path) => realpathSync(packagePath(path)));
  const PATH = [...folders.map((path) => `${path}/.bin`), dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  return { PATH, PROPR_SANDBOX_PATHS: folders.join(':') };
}

/** Skips the test unless Debian's builds of these programs are installed; in CI, fails it. */
export function needsPrograms(context: { skip(reason: string): void }, ...programs: string[]) {
  const missing = programs.filter((program) => !existsSync(`/usr/bin/${program}`)).join(', ');
  if (missing && process.env.CI) throw new Error(`Not installed: ${missing}`);
  if (missing) context.skip(`Not installed: ${missing}`);
}
