import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../config/index.js';
import { PullwrightError, SANDBOX_HOME } from '../model/index.js';
import { LAUNCHER_DIR } from './launcher/protocol.mjs';

/**
 * Process 1 is this shell, because Node cannot reap orphans, and their zombies would use up the process limit.
 * It wakes the launcher if something stops it, and exits with it, upon which the kernel kills all that is left.
 */
const INIT = `
exec 3<&0
"$@" <&3 3<&- &
launcher=$!
exec <&- >&- 3<&-
trap 'kill -CONT $launcher 2>&-' CHLD
while kill -0 $launcher 2>&-; do wait $launcher; done
`;

export const baseVariables = { HOME: SANDBOX_HOME, USER: 'node', LOGNAME: 'node', LANG: 'C.UTF-8' };

/** The first command of a sandbox. */
export function launcherCommand(node: string, leaseMs: number): string[] {
  return ['/bin/sh', '-c', INIT, 'init', node, '--v8-pool-size=1', `${LAUNCHER_DIR}/main.mjs`, String(leaseMs)];
}

export function launcherFolder(): string {
  const folder = packagePath('dist/sandbox/launcher');
  if (existsSync(join(folder, 'main.mjs'))) return folder;
  throw new PullwrightError('sandbox_unavailable', `The sandbox's launcher is not in ${folder}; run "npm run build".`);
}
