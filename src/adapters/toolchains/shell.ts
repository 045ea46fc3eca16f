import { randomUUID } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Mount, PullwrightError } from '../../contract/index.js';
import type { Gateway } from '../gateway/index.js';
import { DOWNLOAD_HOSTS, INSTALLER_ENV } from './sources.js';
import type { ToolchainQuery } from './types.js';
import type { DownloadSettings } from './variables.js';

const LEASE_MS = 60_000;

export interface ShellScript {
  text: string;
  args?: string[];
  mounts?: Mount[];
  path?: string[];
  /** Whether it may reach the download hosts. Otherwise it has no network. */
  downloads?: boolean;
  timeoutMs: number;
}

/** Gives what the script printed. Throws `toolchain_unavailable`, with the cause as a clause. */
export type Shell = (script: ShellScript) => Promise<string>;

/** Runs our own scripts, each in an empty sandbox: nothing of a repository or a task is in it. */
export function createShell(
  { gateway, scratch, settings }: { gateway: Gateway; scratch: string; settings: DownloadSettings },
  { provider, image, instanceAllow, signal }: ToolchainQuery,
): Shell {
  const openGateway = () =>
    gateway.open({
      network: { mode: 'restricted', allow: DOWNLOAD_HOSTS, instanceAllow },
      mirrors: settings.mirrors,
      portForwards: [],
      onDenied() {},
      approvedHosts: async () => [],
    });

  return async ({ text: script, args = [], mounts = [], path, downloads, timeoutMs }) => {
    signal.throwIfAborted();
    const runId = `toolchain-${randomUUID()}`;
    const [home, workspace] = [join(scratch, runId, 'home'), join(scratch, runId, 'workspace')];
    const network = downloads ? await openGateway() : undefined;
    try {
      for (const folder of [home, workspace]) await mkdir(folder, { recursive: true, mode: 0o700 });
      for (const [name, content] of Object.entries(network?.homeFiles ?? {})) {
        await mkdir(dirname(join(home, name)), { recursive: true });
        await writeFile(join(home, name), content);
      }
      const ports = network?.ports ?? [];
      const spec = { runId, home, workspace, mounts, path, programs: [], ports, image, leaseMs: LEASE_MS };
      const sandbox = await provider.start(spec);
      const env = { ...network?.env, ...INSTALLER_ENV, ...settings.env };
      const command = sandbox.exec({ argv: ['sh', '-ec', script, 'sh', ...args], env });
      const stop = () => command.stop(0);
      const deadline = setTimeout(stop, signal.aborted ? 0 : timeoutMs);
      signal.addEventListener('abort', stop);
      const [output, errors, exit] = await Promise.all([text(command.stdout), text(command.stderr), command.exit]);
      clearTimeout(deadline);
      signal.removeEventListener('abort', stop);
      await sandbox.close();
      signal.throwIfAborted();
      if (exit.code === 0) return output;
      throw new PullwrightError('toolchain_unavailable', exit.signal ? 'it took too long' : causeIn(errors));
    } finally {
      await network?.close();
      await rm(join(scratch, runId), { recursive: true, force: true });
    }
  };
}

/** The first line that says what went wrong, without the password that a mirror's address may hold. */
function causeIn(errors: string): string {
  const lines = errors.split('\n').map((line) => line.replace(/^(mise (ERROR|WARN)|npm error)/, '').trim());
  const cause = lines.find((line) => line && !/^(code|syscall|errno) /.test(line)) ?? 'it printed nothing';
  return cause
    .slice(0, 1000)
    .replace(/\/\/[^/@\s]*@/g, '//')
    .slice(0, 200)
    .replace(/\.$/, '');
}
