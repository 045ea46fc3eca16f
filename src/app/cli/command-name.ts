import { delimiter } from 'node:path';
import which from 'which';
import type { Environment } from '../../platform/config/index.js';

/** How to start this program from the user's shell, in any folder. A clone has no `pullwright` on the PATH. */
export function commandName({ raw }: Environment, script = process.argv[1] ?? ''): string {
  // `npm run` and `npx` add these for their own command only.
  const folders = (raw.PATH ?? '').split(delimiter).filter((folder) => !/node_modules[\\/]\.bin$/.test(folder));
  if (folders.length > 0 && which.sync('pullwright', { path: folders.join(delimiter), nothrow: true }))
    return 'pullwright';
  return `node ${/^[\w./:@+-]+$/.test(script) ? script : `'${script.replaceAll("'", "'\\''")}'`}`;
}

/** For output whose advice names `pullwright`. Null where that works as typed. */
export function commandHint(environment: Environment): string | null {
  const name = commandName(environment);
  return name === 'pullwright' ? null : `pullwright is not on your PATH; in its place, type: ${name}`;
}
