import { createWriteStream } from 'node:fs';
import { chmod, link, mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import type { Mount } from '../../contract/index.js';
import { describeExit, stopProcess } from './processes.js';
import type { RunFolder } from './run-folders.js';

const SCRIPT_TIMEOUT_MS = 600_000;
const MAX_OUTPUT_BYTES = 128 * 2 ** 20;

/**
 * Files that are kept between tasks. Each sandbox unpacks a private copy, and packs it, by itself: the host never
 * looks inside, so it follows no link, and the agent cannot write what others get.
 */
export class Archive {
  isMounted = false;

  /** `inside` is where a sandbox finds it. */
  constructor(
    readonly path: string,
    private readonly inside: string,
    private readonly folder: RunFolder,
    private readonly limitBytes: number,
  ) {}

  /** Under a second name, so that another task may replace it meanwhile. */
  async mounts(): Promise<Mount[]> {
    const source = join(this.folder.path, this.inside.replaceAll('/', '-'));
    this.isMounted =
      this.limitBytes > 0 &&
      (await link(this.path, source).then(
        () => true,
        () => false,
      ));
    return this.isMounted ? [{ source, target: this.inside, writable: false }] : [];
  }

  /** Becomes what the script prints, unless that is nothing or too much. */
  async pack(sandbox: Sandbox, script: string, stdin?: string): Promise<'kept' | 'empty' | 'too_large'> {
    const packed = join(this.folder.path, 'packed.tar');
    const process = start(sandbox, script, stdin);
    const { limitBytes } = this;
    let bytes = 0;
    async function* withinLimit(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        bytes += chunk.length;
        if (bytes <= limitBytes) yield chunk;
        else process.stop(0);
      }
    }
    await pipeline(process.stdout, withinLimit, createWriteStream(packed));
    const exit = await process.exit;
    if (bytes > limitBytes) return 'too_large';
    if (exit.code !== 0) throw new Error(`tar ${describeExit(exit)}`);
    if (bytes === 0) return 'empty';
    await chmod(packed, 0o644);
    await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
    await rename(packed, this.path);
    return 'kept';
  }
}

/** Gives what it prints, and throws unless it exits with 0. It gets none of the repository's variables or folders. */
export async function runOwnScript(sandbox: Sandbox, script: string, stdin?: string): Promise<string> {
  const process = start(sandbox, script, stdin);
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdout) {
    bytes += chunk.length;
    if (bytes <= MAX_OUTPUT_BYTES) chunks.push(chunk);
    else process.stop(0);
  }
  const exit = await process.exit;
  if (bytes > MAX_OUTPUT_BYTES) throw new Error('there are too many files');
  if (exit.code !== 0) throw new Error(`a command ${describeExit(exit)}`);
  return Buffer.concat(chunks).toString();
}

function start(sandbox: Sandbox, script: string, stdin?: string) {
  const process = sandbox.exec({ argv: ['sh', '-c', script], env: {}, stdin });
  const deadline = setTimeout(() => stopProcess(sandbox, process, 0), SCRIPT_TIMEOUT_MS);
  void process.exit.then(() => clearTimeout(deadline));
  process.stderr.resume();
  return process;
}
