import { randomBytes } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';

const FOREIGN_LEASE_MS = 48 * 3_600_000;
/** Boot id, PID namespace, process id, its start time, and a random part. */
const NAME = /^run_([0-9a-f-]{36})_(\d+)_(\d+)_(\d+)_[0-9a-f]+$/;

/** Random for each boot of each host, and the same in all its containers. */
const bootId = () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
const pidNamespace = () => readlinkSync('/proc/self/ns/pid').replace(/\D/g, '');

/** Tells a process from a later one with the same id. Undefined if it cannot be read. */
function startTime(pid: number | 'self'): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ')[19];
  } catch {
    return undefined;
  }
}

function isDead(pid: number, started: string | undefined): boolean {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return Object(error).code === 'ESRCH';
  }
  return (startTime(pid) ?? started) !== started;
}

/** A new name for a run's folder, which says who owns it. */
export function ownedName(): string {
  return ['run', bootId(), pidNamespace(), process.pid, startTime('self'), randomBytes(8).toString('hex')].join('_');
}

/** True only on evidence: a folder of another host or boot, or with another kind of name, may be in use. */
export function isAbandoned(name: string, refreshedAt: number): boolean {
  const [, boot, namespace, pid, started] = NAME.exec(name) ?? [];
  if (boot !== bootId()) return false;
  return namespace === pidNamespace() ? isDead(Number(pid), started) : Date.now() - refreshedAt > FOREIGN_LEASE_MS;
}
