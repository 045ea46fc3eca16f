import { type ChildProcess, type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import type { Mount } from '../../../contract/index.js';
import { lastWords, systemTool } from '../host.js';
import { baseSetup, initArguments } from '../launch.js';
import { agentUser, type HostUser, serviceIsRoot } from '../ownership.js';
import type { RunFolder } from '../run-folders.js';
import type { Enclosure } from '../session.js';
import type { SandboxSpec } from '../types.js';
import { appArmorFix } from './apparmor.js';
import { filesystemArguments, HOSTNAME } from './filesystem.js';
import type { Limiter } from './limits.js';

export interface Identity {
  /** The agent's ids as it sees them. */
  inside: HostUser;
  options: string[];
  beforeInit: string[];
  beforeCommands: string[];
  /** For the launcher to take. */
  user?: HostUser;
}

/** How the agent becomes unprivileged, and is kept from tracing process 1 and the launcher. */
export function chooseIdentity(): Identity {
  const setpriv = [systemTool('setpriv'), '--inh-caps=-all'];
  const withoutCapabilities = [...setpriv, '--ambient-caps=-all', '--'];
  const changingIds = ['CAP_SETUID', 'CAP_SETGID', 'CAP_SETPCAP'].flatMap((capability) => ['--cap-add', capability]);
  if (serviceIsRoot() && nodeCanChangeIds()) {
    // In a user namespace that root made, the agent would still be root on the host. So its ids really change.
    return {
      inside: agentUser(),
      options: changingIds,
      beforeInit: [...setpriv, '--bounding-set=-all,+setuid,+setgid', '--'],
      beforeCommands: [],
      user: agentUser(),
    };
  }
  // From here on all share one id, but none may trace a process that has a capability it lacks. This one is harmless.
  if (serviceIsRoot()) {
    const { uid, gid } = agentUser();
    const keeping = ['--inh-caps', '--ambient-caps', '--bounding-set'].map((set) => `${set}=-all,+wake_alarm`);
    return {
      inside: { uid, gid },
      options: [...changingIds, '--cap-add', 'CAP_WAKE_ALARM'],
      beforeInit: [systemTool('setpriv'), `--reuid=${uid}`, `--regid=${gid}`, '--clear-groups', ...keeping, '--'],
      beforeCommands: withoutCapabilities,
    };
  }
  return {
    inside: { uid: 1000, gid: 1000 },
    options: ['--unshare-user', '--uid', '1000', '--gid', '1000', '--cap-add', 'CAP_WAKE_ALARM'],
    beforeInit: [],
    beforeCommands: withoutCapabilities,
  };
}

/** A Node.js 20 that is linked to the system's libuv, as distributions build it, refuses to (CVE-2024-22017). */
function nodeCanChangeIds(): boolean {
  try {
    process.setegid?.(process.getegid?.() ?? 0);
    return true;
  } catch {
    return false;
  }
}

interface Plan {
  bwrap: string;
  folder: RunFolder;
  spec: SandboxSpec;
  mounts: Mount[];
  variables: Record<string, string>;
  identity: Identity;
  limiter: Limiter;
}

export function enclose({ bwrap, folder, spec, mounts, variables, identity, limiter }: Plan): Enclosure {
  const around = limiter.around(folder.name);
  const options = [
    ...['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
    // No --die-with-parent: a bubblewrap killed as it starts leaves its child waiting for ever. The launcher ends with its input.
    ...['--as-pid-1', '--new-session', '--hostname', HOSTNAME, '--info-fd', '4'],
    ...['--clearenv', '--chdir', '/', '--cap-drop', 'ALL', ...identity.options],
    ...filesystemArguments(mounts),
    ...[...around.options, '--remount-ro', '/'],
  ];
  const init = [...identity.beforeInit, '/bin/sh', ...initArguments(process.execPath, spec.leaseMs)];
  const [program = bwrap, ...args] = [...around.command, bwrap, '--args', '3', ...init];
  // Not a pipe: writing to a dead worker's would kill bubblewrap, and leave its child waiting for it for ever.
  const infoFile = join(folder.path, 'info');
  const info = openSync(infoFile, 'w');
  const stdio = [...Array(4).fill('pipe'), info];
  // Detached, so that Ctrl-C reaches only the service, which then ends its runs in order.
  const child = spawn(program, args, { env: around.env, cwd: '/', detached: true, stdio });
  closeSync(info);
  (child.stdio[3] as Writable).on('error', () => {}).end(options.map((option) => `${option}\0`).join(''));
  const setup = baseSetup(spec);
  return {
    child: child as ChildProcessWithoutNullStreams,
    setup: {
      ...setup,
      env: { ...setup.env, ...variables },
      prefix: [...identity.beforeCommands, ...limiter.prefix],
      user: identity.user,
    },
    destroy: destroyer(child, infoFile),
    explain,
  };
}

/** Kills process 1. Bubblewrap outlives it, and the kernel lets it die only after every other process inside. */
function destroyer(child: ChildProcess, infoFile: string): () => Promise<void> {
  const gone = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  const initPid = async () => Number(JSON.parse(await readFile(infoFile, 'utf8'))['child-pid']);
  return async () => {
    const pid = await initPid().catch(() => undefined);
    try {
      if (!pid) child.kill('SIGKILL');
      else if (child.exitCode === null && child.signalCode === null) process.kill(pid, 'SIGKILL');
    } catch {
      // It has just ended by itself.
    }
    await gone;
  };
}

function explain(output: string): string {
  const failure = `bubblewrap could not start (${lastWords(output)})`;
  if (!serviceIsRoot() && appArmorFix()) {
    return `${failure}, as AppArmor restricts user namespaces; run "pullwright doctor --fix".`;
  }
  if (/Unknown option/.test(output)) return `${failure}; install version 0.5 or later.`;
  if (/namespace|uid map|Operation not permitted/.test(output)) {
    return `${failure}; allow this user to create namespaces, or set PROPR_SANDBOX=docker.`;
  }
  return `${failure}; correct that, or set PROPR_SANDBOX=docker.`;
}
