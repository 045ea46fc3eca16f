import { existsSync, readFileSync, writeFileSync } from 'node:fs';

/** Where the sandbox sees its own cgroup's counter, in versions 2 and 1. */
const COUNTERS = ['/sys/fs/cgroup/memory.events', '/sys/fs/cgroup/memory/memory.oom_control'];

/** How many processes in here the kernel has killed for lack of memory. */
export function countMemoryKills(): number {
  const counter = COUNTERS.find((path) => existsSync(path));
  return Number((counter && /^oom_kill (\d+)/m.exec(readFileSync(counter, 'utf8'))?.[1]) || 0);
}

/** Has the kernel kill a command, and not the launcher or the service, when memory runs out. */
export function preferAsVictim(pid: number): void {
  try {
    writeFileSync(`/proc/${pid}/oom_score_adj`, '1000');
  } catch {
    // It has exited already.
  }
}
