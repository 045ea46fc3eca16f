import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { pino } from 'pino';
import { onTestFinished } from 'vitest';
import { createSandboxes } from '../../../src/adapters/sandboxes/index.js';
import { Environment, packagePath } from '../../../src/platform/config/index.js';
import { tempDir } from '../../support/temp.js';

export const isRoot = () => process.getuid() === 0;

/** Not so when Node or this checkout lies in root's home. */
export const canRunAs = (id: number) =>
  spawnSync(process.execPath, ['--check', packagePath('dist/adapters/sandboxes/launcher/main.cjs')], {
    uid: id,
    gid: id,
    env: {},
  }).status === 0;

/** A service's sandboxes, with a home, a data directory and folders for one run. */
export function testBed(variables: Record<string, string> = {}) {
  const dir = tempDir();
  const [hostHome, workspace, home] = ['host-home', 'workspace', 'home'].map((name) => join(dir, name));
  for (const folder of [hostHome, workspace, home]) mkdirSync(folder);
  const env = {
    PATH: '/usr/bin:/bin:/usr/local/bin',
    HOME: hostHome,
    // Longer than a socket's path may be.
    PROPR_DATA_DIR: join(dir, 'data, "quoted" '.repeat(8).trim()),
    DOCKER_HOST: `unix://${dir}/no-engine.sock`,
    ...variables,
  };
  const sandboxes = createSandboxes({ environment: new Environment(env), logger: pino({ level: 'silent' }) });
  const spec = { runId: 'test/run', workspace, home, mounts: [], programs: [], ports: [], leaseMs: 120_000 };
  const runs = join(env.PROPR_DATA_DIR, 'sandboxes');

  async function start(changes = {}) {
    const sandbox = await sandboxes.get().start({ ...spec, ...changes });
    onTestFinished(() => sandbox.close());
    async function run(script: string, options = {}) {
      const { stdout, stderr, exit } = sandbox.exec({ argv: ['bash', '-ec', script], env: {}, ...options });
      const [output, errors, ending] = await Promise.all([text(stdout), text(stderr), exit]);
      return { output, errors, ...ending };
    }
    /** Gives the trimmed output, and throws unless the script succeeds. */
    async function sh(script: string, options = {}) {
      const result = await run(script, options);
      if (result.code !== 0) throw new Error(`${script}\n${JSON.stringify(result, null, 2)}`);
      return result.output.trim();
    }
    return { ...sandbox, run, sh };
  }

  const runFolders = () => (existsSync(runs) ? readdirSync(runs) : []);
  return { dir, hostHome, workspace, home, env, spec, sandboxes, provider: sandboxes.get(), start, runFolders };
}

/** A number to recognise processes by; fit to be seconds of sleep or a lease. */
export const newMark = () => String(randomInt(100_000_000, 999_999_999));

/** The command lines of this machine's processes that hold `mark`. */
export function processesWith(mark: string) {
  const commandLine = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  const pids = readdirSync('/proc').filter((name) => /^\d+$/.test(name));
  return pids.map(commandLine).filter((line) => line.includes(mark));
}
