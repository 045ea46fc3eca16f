import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';

const FULL_FOR_MS = 20_000;

/** A folder on a file system of its own, which can be filled. It needs root. */
export function smallDisk(scope) {
  const dir = scope.folder();
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=1g,mode=755', 'tmpfs', dir]);
  scope.defer(() => spawnSync('umount', ['--lazy', dir]));
  return dir;
}

/** The first of the three workers is on a `smallDisk`. `everyone` gains the workers that take a killed one's place. */
export function faultsOf(scope, cluster, workers, everyone) {
  const kill = (position, keepsDisk) => async () => {
    const { child, dir } = workers[position];
    child.kill('SIGKILL');
    await child.exited;
    workers[position] = await cluster.startWorker(keepsDisk ? dir : undefined);
    everyone.push(workers[position]);
  };
  async function freeze() {
    const { child } = workers[2];
    const leases = async () =>
      (await cluster.query("select lease_id from task_queue where status = 'active'")).map(({ lease_id }) => lease_id);
    child.kill('SIGSTOP');
    const held = await leases();
    // Until other workers have taken over all that it holds.
    await scope.until(async () => !(await leases()).some((id) => held.includes(id)), 500);
    child.kill('SIGCONT');
  }
  async function flush() {
    const redis = new Redis(cluster.redis.url);
    await redis.flushall().finally(() => redis.disconnect());
  }
  async function fillDisk() {
    const filler = join(workers[0].dir, 'filler');
    await scope.spawn('dd', ['if=/dev/zero', `of=${filler}`, 'bs=1M']).exited;
    await scope.sleep(FULL_FOR_MS);
    rmSync(filler);
  }
  return [kill(0, true), freeze, flush, fillDisk, kill(1, false), cluster.postgres.restart, kill(2, true), flush];
}
