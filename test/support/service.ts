import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished, vi } from 'vitest';
import { createClient, isTerminal, type TaskDetail } from '../../src/contract/index.js';

const root = fileURLToPath(new URL('../..', import.meta.url));
export const CLI_PATH = join(root, 'dist/cli/main.js');
const WAIT = { timeout: 90_000, interval: 150 };

type Variables = Record<string, string | undefined>;

interface CliOptions {
  /** Laid over the installation's; undefined removes one. */
  env?: Variables;
  input?: string | Buffer;
  cwd?: string;
}

/**
 * The built product (`npm run build`) as a user has it, with a home and a data directory of its own and none of this
 * machine's variables. Made with `new`, as in `beforeAll`, it must be disposed of.
 */
export class Installation {
  readonly dir = mkdtempSync(join(tmpdir(), 'pullwright-test-'));
  readonly home = join(this.dir, 'home');
  readonly dataDir = join(this.dir, 'data');
  readonly env: Variables;
  private readonly processes: ReturnType<Installation['launch']>[] = [];

  constructor(env: Variables = {}) {
    chmodSync(this.dir, 0o755);
    mkdirSync(this.home);
    const agentClis = join(realpathSync(join(root, 'test/tools/node_modules')), '.bin');
    const PATH = [agentClis, dirname(process.execPath), '/usr/bin', '/bin', '/usr/sbin', '/sbin'].join(':');
    this.env = { PATH, HOME: this.home, PROPR_DATA_DIR: this.dataDir, PROPR_TOOLCHAIN_SOURCES: 'none', ...env };
  }

  /** Await it for `{ exitCode, stdout, stderr }`; it never rejects. Until then it is the running process. */
  cli(args: string[], options: CliOptions = {}) {
    const child = this.launch(args, options);
    this.processes.push(child);
    return child;
  }

  /** Adds `--json` and parses the output. Throws unless the command exits 0. */
  async json(args: string[], options: CliOptions = {}) {
    const { exitCode, stdout, stderr } = await this.cli([...args, '--json'], options);
    if (exitCode !== 0) throw new Error(`pullwright ${args.join(' ')} exited ${exitCode}:\n${stderr}`);
    return JSON.parse(stdout);
  }

  /** Starts `serve`, by default on a free port. Call it again to restart on the same data directory. */
  async serve({ port = 0, env }: { port?: number; env?: Variables } = {}) {
    const service = new TestService(this, this.cli(['serve', '--port', String(port)], { env }));
    await service.ready();
    return service;
  }

  async dispose() {
    for (const child of this.processes) child.kill('SIGTERM');
    await Promise.all(this.processes);
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }

  private launch(args: string[], { env, input = '', cwd = this.home }: CliOptions) {
    const options = { env: { ...this.env, ...env }, extendEnv: false, input, cwd, forceKillAfterDelay: 20_000 };
    return execa(process.execPath, [CLI_PATH, ...args], { ...options, reject: false });
  }
}

export class TestService {
  url = '';
  token = '';
  /** Its log so far. */
  stderr = '';
  private stdout = '';

  constructor(
    readonly installation: Installation,
    readonly process: ReturnType<Installation['cli']>,
  ) {
    process.stdout.on('data', (chunk) => {
      this.stdout += chunk;
    });
    process.stderr.on('data', (chunk) => {
      this.stderr += chunk;
    });
  }

  get port() {
    return Number(new URL(this.url).port);
  }

  /** The typed client, as the owner. */
  get client() {
    return createClient({ url: this.url, token: this.token });
  }

  async ready() {
    const announced = () => this.stdout.match(/listening on (\S+)\n/)?.[1];
    await vi.waitUntil(() => announced() || this.process.exitCode !== null, WAIT);
    this.url = announced() ?? '';
    if (!this.url) throw new Error(`The service did not start:\n${(await this.process).stderr}`);
    this.token = readFileSync(join(this.installation.dataDir, 'admin-token'), 'utf8').trim();
    await this.client.getHealth({});
  }

  cli(args: string[], options?: CliOptions) {
    return this.installation.cli(args, options);
  }

  json(args: string[], options?: CliOptions) {
    return this.installation.json(args, options);
  }

  /** A request as the owner, with a JSON body and answer. */
  async api(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(this.url + path, {
      method,
      headers: { Authorization: `Bearer ${this.token}`, 'Content-Type': 'application/json', ...headers },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
  }

  /** By default, until it has ended. */
  waitForTask(id: string, until = (task: TaskDetail) => isTerminal(task.state)) {
    return vi.waitFor(async () => {
      const task = await this.client.getTask({ id });
      if (until(task)) return task;
      throw new Error(`Still waiting for ${JSON.stringify(task, null, 2)}\n${this.stderr.slice(-4000)}`);
    }, WAIT);
  }

  /** SIGTERM. Resolves with how it exited. */
  async stop() {
    this.process.kill('SIGTERM');
    return await this.process;
  }

  async kill9() {
    this.process.kill('SIGKILL');
    await this.process;
  }

  /** Stops it if it still runs, and starts another on the same data directory. */
  async restart(options?: Parameters<Installation['serve']>[0]) {
    await this.stop();
    return this.installation.serve(options);
  }
}

/** An installation that is removed, with its processes, when the current test ends. */
export function testInstallation(env: Variables = {}) {
  const installation = new Installation(env);
  onTestFinished(() => installation.dispose());
  return installation;
}

/** A running service that is removed when the current test ends. */
export function testService(env: Variables = {}) {
  return testInstallation(env).serve();
}
