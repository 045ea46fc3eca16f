import { spawn } from 'node:child_process';
import { join, relative } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { Mount } from '../../../contract/index.js';
import type { Environment } from '../../../platform/config/index.js';
import { isWithin, realPath } from '../host.js';
import { baseSetup, initArguments } from '../launch.js';
import { agentUser } from '../ownership.js';
import type { Enclosure } from '../session.js';
import type { SandboxSpec } from '../types.js';
import { commonVariables, readLimits } from '../variables.js';
import { type Client, explainFailure, removeContainer } from './engine.js';
import { dockerVariables } from './variables.js';

const ORDERLY_EXIT_MS = 500;
/** The client copies these from its own configuration, passwords included, unless they are named. */
const PROXY_VARIABLES = ['http', 'https', 'ftp', 'all', 'no'].map((scheme) => `${scheme}_proxy`);

export const RUN = ['run', '--rm', '--pull=never', '--security-opt=no-new-privileges', '--cap-drop=ALL'];

interface Plan {
  environment: Environment;
  client: Client;
  name: string;
  image: string;
  spec: SandboxSpec;
  mounts: Mount[];
  /** This client's option for mounts that are `withoutSubmounts`. */
  noSubmounts?: string;
}

export function runContainer(plan: Plan): Enclosure {
  const { client, name, image, spec } = plan;
  // Detached, so that Ctrl-C reaches only the service, which then ends its runs in order.
  const child = spawn(client.program, runArguments(plan), { env: client.env, cwd: '/', detached: true });
  const exitCode = new Promise((resolve) => child.on('exit', resolve).on('error', resolve));
  return {
    child,
    setup: { ...baseSetup(spec), user: agentUser() },
    async destroy() {
      // The launcher's input has been closed, which is usually enough. With 125, no container was started.
      const code = await Promise.race([exitCode, setTimeout(ORDERLY_EXIT_MS, undefined, { ref: false })]);
      if (code === 0 || code === 125) return;
      try {
        await removeContainer(client, name);
        await Promise.race([exitCode, setTimeout(10_000, undefined, { ref: false })]);
      } finally {
        child.kill('SIGKILL');
      }
    },
    explain: (output) => explainFailure(output, image),
  };
}

function runArguments({ environment, name, image, spec, mounts, noSubmounts }: Plan): string[] {
  const { memoryBytes, cpus, processes } = readLimits(environment);
  const onHost = hostPaths(environment);
  const lastForEachTarget = [...new Map(mounts.map((mount) => [mount.target, mount])).values()];
  return [
    ...[
      ...RUN,
      '--interactive',
      `--name=${name}`,
      '--label=pullwright.sandbox',
      '--log-driver=none',
      '--no-healthcheck',
    ],
    `--network=${spec.openNetwork ? environment.read(dockerVariables).AGENT_CONTAINER_NETWORK : 'none'}`,
    // The launcher starts as root only to change its ids, which puts it beyond the agent's reach.
    ...['--user=0:0', '--cap-add=CHOWN', '--cap-add=SETUID', '--cap-add=SETGID'],
    ...[`--memory=${memoryBytes}`, `--memory-swap=${memoryBytes}`, `--shm-size=${memoryBytes}`],
    ...[`--cpus=${cpus.toFixed(2)}`, `--pids-limit=${processes}`, '--ulimit=core=0'],
    ...PROXY_VARIABLES.flatMap((variable) => [`--env=${variable}`, `--env=${variable.toUpperCase()}`]),
    ...lastForEachTarget.map(
      (mount) => `--mount=${describeMount({ ...mount, source: onHost(mount.source) }, noSubmounts)}`,
    ),
    ...['--workdir=/', '--entrypoint=/bin/sh', '--', image, ...initArguments('node', spec.leaseMs)],
  ];
}

/** Docker reads it as a line of CSV. */
function describeMount({ source, target, writable, withoutSubmounts }: Mount, noSubmounts?: string): string {
  const fields = ['type=bind', `source=${source}`, `target=${target}`, ...(writable ? [] : ['readonly'])];
  if (withoutSubmounts && noSubmounts) fields.push(noSubmounts);
  return fields.map((field) => `"${field.replaceAll('"', '""')}"`).join(',');
}

/** Translates the worker's paths into the engine's. */
function hostPaths(environment: Environment): (path: string) => string {
  const values = environment.read({ ...commonVariables, ...dockerVariables });
  const pairs = [
    [values.PROPR_EGRESS_SOCKET_DIR, values.HOST_PROPR_EGRESS_SOCKET_DIR],
    [environment.dataDir, values.HOST_PROPR_DATA_DIR],
  ];
  const mappings = pairs.flatMap(([here, there]) => (here && there ? { here: realPath(here) ?? here, there } : []));
  mappings.sort((a, b) => b.here.length - a.here.length);
  return (path) => {
    const mapping = mappings.find(({ here }) => isWithin(path, here));
    return mapping ? join(mapping.there, relative(mapping.here, path)) : path;
  };
}
