import { execFileSync, spawn } from 'node:child_process';
import { closeSync, constants, mkdtempSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { countMemoryKills, preferAsVictim } from './memory.mjs';
import {
  CHUNK_BYTES,
  type Frame,
  PIPE_BYTES,
  type Request,
  type Setup,
  type StreamName,
  WINDOW_BYTES,
} from './protocol.mjs';

type Exec = Extract<Request, { type: 'exec' }>;
type Send = (kind: Frame['kind'], payload: Buffer) => void;

export interface Command {
  input(text: string | null): void;
  stop(graceMs: number): void;
  consumed(stream: StreamName, bytes: number): void;
}

export function startCommand(setup: Setup, { argv, env, stdin = '' }: Exec, send: Send): Command {
  const outputs: Partial<Record<StreamName, Output>> = {};
  const memoryKills = countMemoryKills();
  let pid: number | undefined;
  let input: Socket | undefined;

  function finish(code: number | null, signal: string | null): void {
    input?.destroy();
    for (const output of Object.values(outputs)) output.finish();
    // A shell reports its child's SIGKILL as 137.
    const outOfMemory = (signal === 'SIGKILL' || code === 137) && countMemoryKills() > memoryKills;
    send('exit', Buffer.from(JSON.stringify({ code, signal, outOfMemory })));
  }

  // Only the error's code is told: Node's messages can quote a variable's value.
  function refuse({ code }: NodeJS.ErrnoException): void {
    send(
      'stderr',
      Buffer.from(`${argv[0]?.slice(0, 200)}: ${code === 'ENOENT' ? 'not found' : 'cannot start'} (${code})\n`),
    );
    finish(code === 'ENOENT' ? 127 : 126, null);
  }

  let stdio: number[] = [];
  try {
    const streams = openStreams(stdin);
    stdio = streams.theirs;
    if (streams.stdin !== null) input = new Socket({ fd: streams.stdin, readable: false }).on('error', () => {});
    outputs.stdout = new Output(streams.stdout, (chunk) => send('stdout', chunk));
    outputs.stderr = new Output(streams.stderr, (chunk) => send('stderr', chunk));
    const [program = '', ...args] = [...setup.prefix, ...argv];
    const variables: NodeJS.ProcessEnv = { ...process.env, PWD: setup.workspace, ...setup.env, ...env };
    variables.PATH = [...setup.path, variables.PATH].join(':');
    const child = spawn(program, args, { cwd: setup.workspace, env: variables, stdio, detached: true });
    pid = child.on('error', refuse).on('exit', finish).pid;
    if (pid) preferAsVictim(pid);
  } catch (error) {
    refuse(error as NodeJS.ErrnoException);
  }
  for (const fd of stdio) closeSync(fd);

  return {
    // Ending a pipe's stream does not close its descriptor, and only that tells the reader.
    input: (text) => void (text === null ? input?.write('', () => input?.destroy()) : input?.write(text)),
    consumed: (stream, bytes) => outputs[stream]?.consumed(bytes),
    stop(graceMs) {
      signalGroup(pid, 'SIGTERM');
      setTimeout(() => signalGroup(pid, 'SIGKILL'), graceMs);
    },
  };
}

function signalGroup(pid: number | undefined, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group is empty already.
  }
}

/** Node's own pipes are sockets, on which `echo > /dev/stderr` and `cat /dev/stdin` fail. */
function openStreams(stdin: NonNullable<Exec['stdin']>) {
  const dir = mkdtempSync('/tmp/.launcher-');
  try {
    const [input, stdout, stderr] = [`${dir}/in`, `${dir}/out`, `${dir}/err`];
    const isOpen = typeof stdin !== 'string';
    if (!isOpen) writeFileSync(input, stdin, { flag: 'wx' });
    const pipes = [stdout, stderr, ...(isOpen ? [input] : [])];
    execFileSync('mkfifo', pipes, { stdio: 'ignore', env: { PATH: '/usr/bin:/bin' } });
    const reading = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
    const writing = constants.O_WRONLY | constants.O_NOFOLLOW;
    // A pipe's reader is opened before its writer, which would otherwise wait for one.
    const theirInput = openSync(input, reading);
    return {
      stdin: isOpen ? openSync(input, writing) : null,
      stdout: openSync(stdout, reading),
      stderr: openSync(stderr, reading),
      theirs: [theirInput, openSync(stdout, writing), openSync(stderr, writing)],
    };
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** One of a command's pipes, read no faster than the worker takes it. */
class Output {
  private readonly pipe: Socket;
  private unacknowledged = 0;
  private finished = false;

  constructor(
    private readonly fd: number,
    private readonly send: (chunk: Buffer) => void,
  ) {
    this.pipe = new Socket({ fd, readable: true, writable: false });
    this.pipe.on('error', () => {}).on('data', (chunk: Buffer) => this.forward(chunk));
  }

  consumed(bytes: number): void {
    this.unacknowledged -= bytes;
    if (this.unacknowledged < WINDOW_BYTES) this.pipe.resume();
  }

  /** Sends what the command wrote before it exited. What its children write later is read and dropped. */
  finish(): void {
    // Each read() hands what Node had buffered to the data listener.
    while (this.pipe.read() !== null);
    for (let left = PIPE_BYTES; left > 0 && !this.pipe.destroyed; ) {
      const chunk = this.readNow();
      if (chunk.length === 0) break;
      this.forward(chunk);
      left -= chunk.length;
    }
    this.finished = true;
    this.pipe.resume();
  }

  private readNow(): Buffer {
    const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    try {
      return buffer.subarray(0, readSync(this.fd, buffer));
    } catch {
      return Buffer.alloc(0);
    }
  }

  private forward(chunk: Buffer): void {
    if (this.finished) return;
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) this.send(chunk.subarray(at, at + CHUNK_BYTES));
    this.unacknowledged += chunk.length;
    if (this.unacknowledged >= WINDOW_BYTES) this.pipe.pause();
  }
}
