import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Readable } from 'node:stream';
import { z } from 'zod';
import { messageOf } from '../../contract/index.js';
import {
  CHUNK_BYTES,
  type Frame,
  frameDecoder,
  PIPE_BYTES,
  type Request,
  type Setup,
  type StreamName,
  WINDOW_BYTES,
} from './launcher/protocol.mjs';
import type { Exit, SandboxCommand, SandboxProcess } from './types.js';

const START_TIMEOUT_MS = 120_000;
const MAX_UNREAD_BYTES = WINDOW_BYTES + PIPE_BYTES + 8 * CHUNK_BYTES;
const KEPT_ERROR_CHARACTERS = 2000;
const exitSchema = z.object({ code: z.number().nullable(), signal: z.string().nullable(), outOfMemory: z.boolean() });
const KILLED: Exit = { code: null, signal: 'SIGKILL', outOfMemory: false };

/** A started sandbox, as its implementation hands it over. */
export interface Enclosure {
  /** Its standard input and output are the launcher's. */
  child: ChildProcessWithoutNullStreams;
  setup: Setup;
  /** Kills every process inside, and resolves when they are gone. */
  destroy(): Promise<void>;
  /** The sentence for a sandbox that did not start, given what it printed. */
  explain(output: string): string;
}

interface Running {
  stdout: Output;
  stderr: Output;
  settle(exit: Exit): void;
}

/** The worker's side of the conversation with a launcher. It trusts nothing that it is sent. */
export class LauncherConnection {
  /** Whether the launcher came up. */
  readonly started: Promise<boolean>;
  /** The end of what the launcher and its enclosure printed. */
  errorOutput = '';
  private readonly running = new Map<number, Running>();
  private readonly heartbeat: NodeJS.Timeout;
  private settleStart: (started: boolean) => void = () => {};
  private lastId = 0;
  private ended = false;

  constructor(
    private readonly enclosure: Enclosure,
    leaseMs: number,
    private readonly onLost: (reason: string) => void,
  ) {
    const { child } = enclosure;
    this.started = new Promise((resolve) => {
      this.settleStart = resolve;
    });
    const deadline = setTimeout(() => this.lose('it did not answer'), START_TIMEOUT_MS);
    void this.started.then(() => clearTimeout(deadline));
    this.heartbeat = setInterval(() => this.send({ type: 'heartbeat' }), leaseMs / 5).unref();

    const decode = frameDecoder();
    child.stdout.on('data', (chunk: Buffer) => {
      try {
        if (!this.ended) for (const frame of decode(chunk)) this.receive(frame);
      } catch (error) {
        this.lose(messageOf(error));
      }
    });
    child.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.errorOutput = (this.errorOutput + text).slice(-KEPT_ERROR_CHARACTERS);
    });
    child.stdin.on('error', () => {});
    child.on('error', (error) => this.lose(error.message)).on('close', () => this.lose(''));
  }

  setUp(): void {
    this.send({ type: 'setup', ...this.enclosure.setup });
  }

  exec({ argv, env, stdin }: SandboxCommand): SandboxProcess {
    const id = ++this.lastId;
    const output = (stream: StreamName) => new Output((bytes) => this.send({ type: 'consumed', id, stream, bytes }));
    const [stdout, stderr] = [output('stdout'), output('stderr')];
    const exit = new Promise<Exit>((settle) => this.running.set(id, { stdout, stderr, settle }));
    if (this.ended) this.finish(id, KILLED);
    this.send({ type: 'exec', id, argv, env, stdin });
    const input = {
      write: (text: string) => this.send({ type: 'input', id, text }),
      end: () => this.send({ type: 'input', id, text: null }),
    };
    return { stdin: input, stdout, stderr, exit, stop: (graceMs) => this.send({ type: 'stop', id, graceMs }) };
  }

  /** Stops talking, which makes the launcher exit. Commands that still run show as killed. */
  end(): void {
    this.ended = true;
    clearInterval(this.heartbeat);
    for (const id of this.running.keys()) this.finish(id, KILLED);
    this.settleStart(false);
    this.enclosure.child.stdin.destroy();
  }

  private lose(reason: string): void {
    if (this.ended) return;
    this.errorOutput = `${this.errorOutput}\n${reason}`.trim();
    this.end();
    this.onLost(this.errorOutput);
  }

  private send(request: Request): void {
    if (!this.ended) this.enclosure.child.stdin.write(`${JSON.stringify(request)}\n`);
  }

  private receive({ kind, id, payload }: Frame): void {
    if (kind === 'ready') this.settleStart(true);
    else if (kind === 'exit') this.finish(id, exitSchema.parse(JSON.parse(payload.toString())));
    else this.running.get(id)?.[kind].deliver(payload);
  }

  private finish(id: number, exit: Exit): void {
    const command = this.running.get(id);
    if (!command) return;
    this.running.delete(id);
    command.stdout.push(null);
    command.stderr.push(null);
    command.settle(exit);
  }
}

/** Tells the launcher what has been read, so that it sends more. */
class Output extends Readable {
  private unacknowledged = 0;

  constructor(private readonly acknowledge: (bytes: number) => void) {
    super();
  }

  deliver(chunk: Buffer): void {
    this.unacknowledged += chunk.length;
    if (this.unacknowledged > MAX_UNREAD_BYTES) throw new Error('the launcher sent more than it was asked for');
    if (this.destroyed) this._read();
    else this.push(chunk);
  }

  override _read(): void {
    if (this.unacknowledged < WINDOW_BYTES / 2) return;
    this.acknowledge(this.unacknowledged);
    this.unacknowledged = 0;
  }

  /** A reader that gave up must not leave the command blocked. */
  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this._read();
    done(error);
  }
}
