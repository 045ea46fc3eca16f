// A worker for the tests to kill or freeze. It starts a sandbox with a process in it, and says so.
import { subscribe } from 'node:diagnostics_channel';
import { createSandboxes } from '../../../dist/adapters/sandboxes/index.js';
import { Environment } from '../../../dist/platform/config/index.js';

const { spec, mark, dieAtOnce } = JSON.parse(process.env.PLAN);

subscribe('child_process', ({ process: child }) => {
  child.once('spawn', () => {
    const isSandbox = child.spawnargs.includes(String(spec.leaseMs));
    if (dieAtOnce && isSandbox) process.kill(process.pid, 'SIGKILL');
  });
});

const logger = { child: () => logger, warn() {} };
const sandbox = await createSandboxes({ environment: new Environment(), logger }).get().start(spec);
const script = `mkdir locked; touch locked/file; chmod 0 locked; setsid sleep ${mark} & echo started; wait`;
sandbox.exec({ argv: ['sh', '-c', script], env: {} }).stdout.pipe(process.stdout);
