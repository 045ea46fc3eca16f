import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';

const PATH = '/usr/sbin:/usr/bin:/sbin:/bin:/usr/local/bin';
const START_TIMEOUT_MS = 120_000;

/** The group that may use the engine. No account has it. */
export const ENGINE_GROUP = 60998;

/** Process 1 of the namespaces. A /run of its own keeps the engine from finding the machine's containerd. */
const INSIDE = `ip link set lo up && mount -t tmpfs tmpfs /run || exit
exec 3<&0
dockerd "$@" &
engine=$!
{ cat <&3; kill -KILL $engine; } &
wait $engine`;

const OUTSIDE = `unshare --net --mount --pid --mount-proc --kill-child sh -c "$@"
rm -rf --one-file-system -- "$0"`;

/**
 * Starts a Docker engine in namespaces of its own, so its containers have no way out. When it is stopped, or this
 * process dies, they all end and `dir` is removed; that works after this process has given up root, too.
 */
export async function startEngine(dir, dataRoot = join(dir, 'data')) {
  const env = { DOCKER_HOST: `unix://${dir}/docker.sock` };
  writeFileSync(join(dir, 'daemon.json'), '{}');
  const options = [
    ...[`--config-file=${dir}/daemon.json`, `--data-root=${dataRoot}`, `--pidfile=${dir}/pid`],
    ...[`--host=${env.DOCKER_HOST}`, `--group=${ENGINE_GROUP}`, '--storage-driver=overlay2', '--iptables=false'],
    '--exec-opt=native.cgroupdriver=cgroupfs',
  ];
  const child = spawn('sh', ['-c', OUTSIDE, dir, INSIDE, 'sh', ...options], { env: { PATH }, detached: true });
  const gone = once(child, 'exit');
  let output = '';
  let listening = false;
  child.stderr.on('data', (chunk) => {
    listening ||= (output + chunk).includes('API listen on');
    output = (output + chunk).slice(-2000);
  });

  const engine = {
    env,
    /** Runs the client, and gives its trimmed output. */
    async docker(...args) {
      const { stdout } = await promisify(execFile)('docker', args, { env: { PATH, HOME: dir, ...env } });
      return stdout.trim();
    },
    async stop() {
      child.stdin.destroy();
      await gone;
    },
  };
  for (const deadline = Date.now() + START_TIMEOUT_MS; child.exitCode === null && Date.now() < deadline; ) {
    if (listening) return engine;
    await setTimeout(50);
  }
  await engine.stop();
  throw new Error(`dockerd did not start (${output.trim().split('\n').at(-1)})`);
}
