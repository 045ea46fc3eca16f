import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { isAbsolute } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { variable } from '../../config/index.js';
import { type Mount, PullwrightError, SANDBOX_WORKSPACE } from '../../model/index.js';
import { findProgram, lastWords, SYSTEM_PATH, searchPath } from '../host.js';
import { baseVariables, launcherCommand } from '../launch.js';
import { type ProviderContext, startSandbox } from '../lifecycle.js';
import { agentUser, serviceIsRoot } from '../ownership.js';
import type { Enclosure } from '../session.js';
import { tryOut } from '../try-out.js';
import type { SandboxProvider, SandboxSpec } from '../types.js';
import { filesystemArguments, HOSTNAME, layOut } from './filesystem.js';
import { findToolchains } from './toolchains.js';

export const bubblewrapVariables = {
  PROPR_SANDBOX_PATHS: variable.custom(
    'More host folders to mount read-only in bubblewrap.',
    'absolute paths, separated by colons or commas (~ and $HOME are not expanded)',
    z
      .string()
      .default('')
      .transform((paths) => paths.split(/\s*[:,\n]\s*/).filter(Boolean))
      .refine((paths) => paths.every(isAbsolute)),
  ),
};

export function createBubblewrap(context: ProviderContext): SandboxProvider {
  const { environment, folders } = context;
  const { PROPR_SANDBOX_PATHS } = environment.read(bubblewrapVariables);

  const provider: SandboxProvider = {
    name: 'bubblewrap',
    async start(spec) {
      const toolchains = findToolchains(environment, spec.programs, PROPR_SANDBOX_PATHS);
      const bwrap = findProgram('bwrap', searchPath(environment));
      if (!bwrap) throw new PullwrightError('sandbox_unavailable', 'bubblewrap is not installed; install it.');
      const ids = serviceIsRoot() ? agentUser() : { uid: 1000, gid: 1000 };
      return startSandbox(context, spec, {
        mounts: (common, folder) => layOut(common, toolchains, folder, ids),
        enclose: (mounts) => enclose(bwrap, spec, mounts, toolchains.variables),
      });
    },
    hasProgram: async (program) => findProgram(program, searchPath(environment)) !== undefined,
    diagnose: async () => [await tryOut(provider, folders)],
    sweep: () => folders.sweep(),
  };
  return provider;
}

function enclose(bwrap: string, spec: SandboxSpec, mounts: Mount[], variables: Record<string, string>): Enclosure {
  const root = serviceIsRoot();
  const options = [
    ...['--unshare-pid', '--unshare-net', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try'],
    ...['--as-pid-1', '--die-with-parent', '--new-session', '--hostname', HOSTNAME, '--info-fd', '4'],
    ...['--clearenv', '--setenv', 'PATH', SYSTEM_PATH.join(':'), '--chdir', '/', '--cap-drop', 'ALL'],
    ...(root
      ? ['--cap-add', 'CAP_SETUID', '--cap-add', 'CAP_SETGID']
      : ['--unshare-user', '--uid', '1000', '--gid', '1000', '--cap-add', 'CAP_WAKE_ALARM']),
    ...filesystemArguments(mounts),
  ];
  const child = spawn(bwrap, ['--args', '3', ...launcherCommand(process.execPath, spec.leaseMs)], {
    env: {},
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'pipe', 'pipe', 'pipe', 'pipe'],
  }) as ChildProcessWithoutNullStreams;
  (child.stdio[3] as Writable).on('error', () => {}).end(options.map((option) => `${option}\0`).join(''));
  const gone = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  const init = text(child.stdio[4] as Readable)
    .then((info) => Number(JSON.parse(info)['child-pid']))
    .catch(() => undefined);
  return {
    child,
    setup: {
      ports: spec.doors.map(({ port }) => port),
      workspace: SANDBOX_WORKSPACE,
      env: { ...baseVariables, ...variables },
      prefix: root ? [] : ['/usr/bin/setpriv', '--inh-caps=-all', '--ambient-caps=-all', '--'],
      user: root ? agentUser() : undefined,
    },
    async destroy() {
      const pid = await init;
      try {
        if (pid && child.exitCode === null && child.signalCode === null) process.kill(pid, 'SIGKILL');
      } catch {}
      await gone;
    },
    ranOutOfMemory: async () => false,
    explain: (output) => `bubblewrap could not start (${lastWords(output)}); run "pullwright doctor".`,
  };
}
