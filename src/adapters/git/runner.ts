import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { PullwrightError } from '../../contract/index.js';

const DEADLINE_MS = 10 * 60_000;
const STDERR_LIMIT = 256 * 1024;

const INHERITED = /^(TMPDIR|(https?|all|no)_proxy|GIT_PROXY_SSL_CAINFO)$/i;

const SETTINGS = {
  'core.hooksPath': '/dev/null',
  'core.safecrlf': 'false',
  'core.quotePath': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
};

export interface RunOptions {
  workTree?: string;
  index?: string;
  /** Travels in the environment, so it may hold a token. */
  config?: Record<string, string>;
  env?: Record<string, string>;
  input?: string | Buffer;
  deadlineMs?: number;
}

export interface Outcome {
  /** Null when the process was killed, as at its deadline. */
  code: number | null;
  stdout: Buffer;
  stderr: string;
}

type Variables = Readonly<Record<string, string | undefined>>;

/** Runs git on one git directory of ours, with none of the host's configuration. */
export class Runner {
  constructor(
    private readonly variables: Variables,
    readonly gitDir = '/dev/null',
  ) {}

  at(gitDir: string): Runner {
    return new Runner(this.variables, gitDir);
  }

  /** Leaves the exit code to the caller. */
  async attempt(args: string[], options: RunOptions = {}): Promise<Outcome> {
    const { stdout, ended } = this.run(args, options);
    const [output, end] = await Promise.all([buffer(stdout), ended]);
    return { ...end, stdout: output };
  }

  async bytes(args: string[], options?: RunOptions): Promise<Buffer> {
    const outcome = await this.attempt(args, options);
    if (outcome.code !== 0) throw gitFailed(args, outcome);
    return outcome.stdout;
  }

  async text(args: string[], options?: RunOptions): Promise<string> {
    return (await this.bytes(args, options)).toString().trim();
  }

  /** Output that `-z` separates. As `latin1`, a name that is not UTF-8 keeps its bytes. */
  async records(args: string[], options?: RunOptions, encoding: 'utf8' | 'latin1' = 'utf8'): Promise<string[]> {
    return (await this.bytes(args, options)).toString(encoding).split('\0').slice(0, -1);
  }

  /** Null as soon as the output passes the limit. */
  async limited(args: string[], maxBytes: number, options?: RunOptions): Promise<Buffer | null> {
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of this.chunks(args, options)) {
      size += chunk.length;
      if (size > maxBytes) return null;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  }

  stream(args: string[]): Readable {
    return Readable.from(this.chunks(args), { objectMode: false });
  }

  async *chunks(args: string[], options: RunOptions = {}): AsyncGenerator<Buffer> {
    const { stdout, ended, kill } = this.run(args, options);
    try {
      yield* stdout;
      const end = await ended;
      if (end.code !== 0) throw gitFailed(args, end);
    } finally {
      kill();
    }
  }

  private run(args: string[], options: RunOptions) {
    const { child, ended, kill } = this.start(args, options);
    const deadline = setTimeout(kill, options.deadlineMs ?? DEADLINE_MS);
    child.stdin.end(options.input);
    return { stdout: child.stdout, ended: ended.finally(() => clearTimeout(deadline)), kill };
  }

  /** With no deadline, and with standard input open. */
  start(args: string[], options: RunOptions) {
    const [program, ...start] = gitCommand();
    const child = spawn(program, [...start, ...args], {
      cwd: options.workTree ?? '/',
      env: this.environment(options),
      // With no terminal nothing can prompt, and a deadline ends git's helpers too.
      detached: true,
    });
    const kill = () => {
      if (child.pid && child.exitCode === null && child.signalCode === null) process.kill(-child.pid, 'SIGKILL');
    };
    let stderr = '';
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      stderr = (stderr + text).slice(-STDERR_LIMIT);
    });
    // When git stops reading early, its exit code tells why.
    child.stdin.on('error', () => {});
    const ended = new Promise<Omit<Outcome, 'stdout'>>((resolve) => {
      child.on('error', (error) => resolve({ code: -1, stderr: error.message }));
      child.on('close', (code) => resolve({ code, stderr }));
    });
    return { child, ended, kill };
  }

  private environment({ workTree, index, config, env }: RunOptions): NodeJS.ProcessEnv {
    const settings = Object.entries({ ...SETTINGS, ...config });
    return {
      ...Object.fromEntries(Object.entries(this.variables).filter(([name]) => INHERITED.test(name))),
      // Git starts in the workspace, where an empty or relative entry would find a program of the agent's.
      PATH: this.variables.PATH?.split(':').filter(isAbsolute).join(':') || undefined,
      // Git's HTTP client reads this one in lower case only.
      http_proxy: this.variables.http_proxy || this.variables.HTTP_PROXY,
      ...certificateAuthorities(this.variables),
      HOME: '/dev/null',
      LC_ALL: 'C',
      GIT_CONFIG_NOSYSTEM: '1',
      GIT_CONFIG_GLOBAL: '/dev/null',
      GIT_ATTR_NOSYSTEM: '1',
      GIT_TERMINAL_PROMPT: '0',
      GIT_ALLOW_PROTOCOL: 'http:https:file',
      GIT_NO_LAZY_FETCH: '1',
      // A pin that another task removes while git lists the refs is not corruption.
      GIT_REF_PARANOIA: '0',
      GIT_DIR: this.gitDir,
      GIT_WORK_TREE: workTree,
      GIT_INDEX_FILE: index,
      GIT_CONFIG_COUNT: String(settings.length),
      ...Object.fromEntries(
        settings.flatMap(([key, value], position) => [
          [`GIT_CONFIG_KEY_${position}`, key],
          [`GIT_CONFIG_VALUE_${position}`, value],
        ]),
      ),
      ...env,
    };
  }
}

/** The sandbox's user must be able to read what git writes, and Node cannot set the umask of a child alone. */
function gitCommand(): [string, ...string[]] {
  const isUsual = readFileSync('/proc/self/status', 'latin1').includes('Umask:\t0022');
  return isUsual ? ['git'] : ['/bin/sh', '-c', 'umask 022 && exec git "$@"', 'sh'];
}

/** Whatever makes Node trust the forge must make git trust it too. */
function certificateAuthorities(variables: Variables) {
  return {
    GIT_SSL_CAINFO: variables.GIT_SSL_CAINFO || variables.SSL_CERT_FILE || variables.NODE_EXTRA_CA_CERTS || undefined,
    // Node's extra file adds to the system's authorities, which git then still finds in their folder.
    GIT_SSL_CAPATH:
      variables.GIT_SSL_CAPATH ||
      variables.SSL_CERT_DIR ||
      (variables.NODE_EXTRA_CA_CERTS && '/etc/ssl/certs') ||
      undefined,
  };
}

/** What git said, on one line. */
export function reasonOf({ code, stderr }: Omit<Outcome, 'stdout'>): string {
  if (code === null) return 'it was stopped, or took too long';
  const lines = stderr.split(/[\r\n]+/).map((line) => line.replace(/^((remote|fatal|error): *)+/, '').trim());
  const telling = lines.filter((line) => line && !/^(hint:|warning:|failed to push some refs)/.test(line));
  return telling.join('; ').slice(0, 600) || `exit code ${code}`;
}

export function gitFailed(args: string[], outcome: Omit<Outcome, 'stdout'>): PullwrightError {
  return new PullwrightError(
    'git_failed',
    `git ${args[0]} failed (${reasonOf(outcome)}); run "pullwright doctor", then try again.`,
  );
}
