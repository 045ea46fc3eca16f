import { existsSync, readFileSync } from 'node:fs';
import { release } from 'node:os';
import { dirname } from 'node:path';
import type { Finding } from '../../../contract/index.js';
import type { Environment } from '../../../platform/config/index.js';
import { findProgram, pickVariables, runTool, systemTool } from '../host.js';
import { agentUser, serviceIsRoot } from '../ownership.js';
import { describeLimits, describeMemory, type Limits, readLimits } from '../variables.js';

const SUBJECT = 'sandbox limits (bubblewrap)';
/** Where the kernel counts all sandboxes' processes together, they share this many allowances. */
const SHARED_ALLOWANCES = 16;

/** How limits are put on a sandbox. */
export interface Limiter {
  finding: Finding;
  /** What goes before `bwrap`, with the variables that it needs, and more options for `bwrap`. */
  around(name: string): { command: string[]; env: Record<string, string>; options: string[] };
  /** Goes before each command inside. */
  prefix: string[];
}

export async function chooseLimiter(environment: Environment): Promise<Limiter> {
  const limits = readLimits(environment);
  const systemdRun =
    existsSync('/sys/fs/cgroup/cgroup.controllers') && findProgram('systemd-run', ['/usr/bin', '/bin']);
  return (systemdRun && (await cgroupLimiter(systemdRun, limits, environment))) || resourceLimiter(limits);
}

/** Prints the scope's cgroup, then the limit files that it has: a user is not given every controller. */
const PROBE = 'cd "/sys/fs/cgroup$(sed -n s/^0:://p /proc/self/cgroup)" && pwd && ls memory.max pids.max cpu.max; true';

/** A transient systemd scope for each sandbox, if this user may have one. */
export async function cgroupLimiter(systemdRun: string, limits: Limits, environment: Environment) {
  const env = {
    XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`,
    ...pickVariables(environment, ['XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS']),
  };
  const scope = [
    ...[serviceIsRoot() ? '--system' : '--user', '--scope', '--quiet', '--collect', '--no-ask-password'],
    ...[`--property=MemoryMax=${limits.memoryBytes}`, '--property=MemorySwapMax=0'],
    ...[`--property=TasksMax=${limits.processes}`, `--property=CPUQuota=${Math.round(limits.cpus * 100)}%`],
  ];
  // From version 253, systemd stops a whole scope when one process is killed; earlier ones reject the setting.
  for (const options of [[...scope, '--property=OOMPolicy=continue'], scope]) {
    const printed = await runTool(systemdRun, [...options, '/bin/sh'], { env, input: PROBE }).catch(() => '');
    const [cgroup = '', ...files] = printed.split('\n');
    if (!files.includes('memory.max') || !files.includes('pids.max')) continue;
    const inForce = files.includes('cpu.max')
      ? describeLimits(limits)
      : `${describeMemory(limits)} and ${limits.processes} processes (this user may not limit CPU)`;
    return {
      finding: { subject: SUBJECT, status: 'ok', detail: `a cgroup holds each sandbox to ${inForce}` },
      around: (name) => ({
        command: [systemdRun, ...options, `--unit=${name}.scope`],
        env,
        options: ['--ro-bind-try', `${dirname(cgroup)}/${name}.scope`, '/sys/fs/cgroup'],
      }),
      prefix: [],
    } satisfies Limiter;
  }
  return undefined;
}

/** Limits data and not address space, of which Node, Bun and Java reserve far more than they use. */
async function resourceLimiter(limits: Limits): Promise<Limiter> {
  const counting = await processCounting(limits.processes);
  const values = [`--data=${atMostHardLimit('data size', limits.memoryBytes)}`, '--core=0'];
  if (counting.most) values.push(`--nproc=${atMostHardLimit('processes', counting.most)}`);
  return {
    finding: {
      subject: SUBJECT,
      status: 'warning',
      detail: `no cgroup is available, so resource limits allow ${describeMemory(limits)} for each process and ${counting.description}; CPU is not limited`,
      remedy:
        'For limits on a whole sandbox, run under systemd ("loginctl enable-linger") or set PROPR_SANDBOX=docker.',
    },
    around: () => ({ command: [], env: {}, options: [] }),
    prefix: [...counting.prefix, systemTool('prlimit'), ...values, '--'],
  };
}

/** The kernel counts processes by user, and since Linux 5.14 by user namespace too. */
async function processCounting(most: number): Promise<{ prefix: string[]; most?: number; description: string }> {
  const byNamespace = release().localeCompare('5.14', 'en', { numeric: true }) >= 0;
  if (!serviceIsRoot()) {
    if (byNamespace) return { prefix: [], most, description: `${most} processes` };
    return { prefix: [], description: 'any number of processes' };
  }
  // Made after root has been given up, this namespace grants nothing.
  const [unshare, ...options] = [systemTool('unshare'), '--user', '--map-current-user', '--'];
  const works = () =>
    runTool(unshare, [...options, 'true'], agentUser()).then(
      () => true,
      () => false,
    );
  if (byNamespace && (await works())) return { prefix: [unshare, ...options], most, description: `${most} processes` };
  const shared = most * SHARED_ALLOWANCES;
  return { prefix: [], most: shared, description: `${shared} processes for all sandboxes together` };
}

function atMostHardLimit(name: string, wanted: number): number {
  const hard = new RegExp(`^Max ${name} +\\S+ +(\\d+)`, 'm').exec(readFileSync('/proc/self/limits', 'utf8'))?.[1];
  return Math.min(wanted, Number(hard ?? wanted));
}
