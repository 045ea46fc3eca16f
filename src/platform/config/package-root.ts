import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

const require = createRequire(import.meta.url);

/** A path inside the installed package, such as `assets/sample`. The build moves modules to other depths. */
export function packagePath(relative: string): string {
  return join(dirname(require.resolve('#package')), relative);
}
