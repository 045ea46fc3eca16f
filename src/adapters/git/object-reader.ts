import type { Socket } from 'node:net';
import { gitFailed, type Runner } from './runner.js';

const ARGS = ['cat-file', '--batch', '--follow-symlinks'];
const IDLE_MS = 30_000;
const ANSWER_DEADLINE_MS = 10 * 60_000;
/** An object, or a link that leads nowhere. Either is followed by that many bytes and a line end. */
const HEADER = /^(?:([0-9a-f]{40}) (\w+)|symlink|dangling|loop|notdir) (\d+)$/;

export interface GitObject {
  id: string;
  type: string;
  /** Null when it is over the limit. */
  content: Buffer | null;
}

/** Reads objects through one git process, which stays for a while: starting one costs far more than a read. */
export class ObjectReader {
  private process: (ReturnType<Runner['start']> & { chunks: AsyncIterator<Buffer> }) | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly git: Runner) {}

  /** Null when there is no such object. `name` must hold no line end. */
  read(name: string, maxBytes: number): Promise<GitObject | null> {
    // A process that has been waiting may have been ended from outside.
    const turn = this.last.then(() => this.ask(name, maxBytes).catch(() => this.ask(name, maxBytes)));
    this.last = turn.catch(() => {});
    return turn;
  }

  private async ask(name: string, maxBytes: number): Promise<GitObject | null> {
    const { child, chunks, ended, kill } = this.process ?? this.start();
    const more = async () => {
      const { value } = await chunks.next();
      if (value) return value as Buffer;
      throw gitFailed(ARGS, await ended);
    };
    this.keepFor(ANSWER_DEADLINE_MS, true);
    try {
      child.stdin.write(`${name}\n`);
      let head: Buffer = await more();
      while (!head.includes('\n')) head = Buffer.concat([head, await more()]);
      const start = head.indexOf('\n') + 1;
      const [, id = '', type = '', size] = HEADER.exec(head.toString('latin1', 0, start - 1)) ?? [];
      if (size === undefined) return null;
      if (Number(size) > maxBytes) {
        this.process = undefined;
        kill();
        child.stdout.destroy();
        return id ? { id, type, content: null } : null;
      }
      const pieces = [head.subarray(start)];
      for (let left = Number(size) + 1 - (head.length - start); left > 0; left -= pieces.at(-1)?.length ?? 0) {
        pieces.push(await more());
      }
      return id ? { id, type, content: Buffer.concat(pieces, Number(size)) } : null;
    } catch (error) {
      this.process = undefined;
      kill();
      throw error;
    } finally {
      this.keepFor(IDLE_MS, false);
    }
  }

  private start() {
    const started = this.git.start(ARGS, {});
    this.process = { ...started, chunks: started.child.stdout[Symbol.asyncIterator]() };
    return this.process;
  }

  /** An idle one does not keep the service from exiting, and ends with it. */
  private keepFor(ms: number, isBusy: boolean): void {
    clearTimeout(this.timer);
    if (!this.process) return;
    const { child, kill } = this.process;
    for (const handle of [child, child.stdin, child.stdout, child.stderr])
      (handle as Socket)[isBusy ? 'ref' : 'unref']();
    this.timer = setTimeout(() => {
      this.process = undefined;
      kill();
    }, ms).unref();
  }
}
