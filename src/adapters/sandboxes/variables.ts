import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { type Environment, variable } from '../../platform/config/index.js';

const SIZE = /^(\d+(?:\.\d+)?) ?([kmgt]?)(?:(?<=[kmgt])i)?b?$/i;
const MIN_MEMORY_BYTES = 64 * 1024 ** 2;

/** As Docker reads sizes: every unit is a power of 1024. */
function toBytes(text: string): number {
  const [, amount, unit = ''] = SIZE.exec(text) ?? [];
  return Math.floor(Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit.toLowerCase()));
}

export const commonVariables = {
  PROPR_EGRESS_SOCKET_DIR: variable.path(
    "Where each run's socket and temporary files are kept; `sandboxes` in the data directory when unset.",
  ),
  AGENT_CONTAINER_MEMORY_LIMIT: variable.custom(
    'The memory that one sandbox may use.',
    'a size of at least 64m, such as 512m or 6g',
    z.string().transform(toBytes).pipe(z.number().int().min(MIN_MEMORY_BYTES)),
    '6g',
  ),
  AGENT_CONTAINER_CPU_LIMIT: variable.custom(
    "The CPUs that one sandbox may use; the machine's, up to 4, when unset.",
    'a number of at least 0.01, such as 1.5',
    z.coerce.number().min(0.01).optional(),
  ),
  AGENT_CONTAINER_PIDS_LIMIT: variable.integer(
    'The processes and threads that one sandbox may have.',
    512,
    16,
    4194304,
  ),
};

export interface Limits {
  memoryBytes: number;
  cpus: number;
  processes: number;
}

export function readLimits(environment: Environment, availableCpus = availableParallelism()): Limits {
  const values = environment.read(commonVariables);
  return {
    memoryBytes: values.AGENT_CONTAINER_MEMORY_LIMIT,
    cpus: Math.min(values.AGENT_CONTAINER_CPU_LIMIT ?? 4, availableCpus),
    processes: values.AGENT_CONTAINER_PIDS_LIMIT,
  };
}

export const describeMemory = ({ memoryBytes }: Limits) => `${Math.round(memoryBytes / 1024 ** 2)} MiB of memory`;

export function describeLimits(limits: Limits): string {
  return `${describeMemory(limits)}, ${limits.cpus} CPUs and ${limits.processes} processes`;
}
