import { runTool } from './host.js';

/** Who a root service's agents are. Neither Debian nor systemd gives this id to an account. */
const DEDICATED_ID = 60999;

export interface HostUser {
  uid: number;
  gid: number;
}

export const serviceIsRoot = () => process.getuid?.() === 0;

/** The agent's ids, as the host sees them. */
export function agentUser(): HostUser {
  return { uid: process.getuid?.() || DEDICATED_ID, gid: (!serviceIsRoot() && process.getgid?.()) || DEDICATED_ID };
}

/** Gives the agent what root has written there. No link is followed, and no other user's file is touched. */
export async function handOver(paths: string[]): Promise<void> {
  if (!serviceIsRoot()) return;
  await runTool('chown', ['-RPh', '--from=+0', `+${DEDICATED_ID}:+${DEDICATED_ID}`, '--', ...paths]);
}

/** Undoes an agent's `chmod 000`, which would keep an ordinary user from saving or deleting the files. */
export async function takeBack(paths: string[]): Promise<void> {
  if (serviceIsRoot() || paths.length === 0) return;
  const locked = '( -type d ! -perm -u=rwx -o -type f ! -perm -u=r )'.split(' ');
  await runTool('find', ['-P', ...paths, ...locked, '-prune', '-exec', 'chmod', '-R', 'u+rwX', '{}', '+']);
}
