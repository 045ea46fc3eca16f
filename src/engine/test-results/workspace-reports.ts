import { pipeline } from 'node:stream/promises';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import type { Collection } from './collection.js';
import { checkSize, decode, readReport } from './read-report.js';
import { tooLarge } from './report.js';

const MAX_REPORTS = 20_000;
/** The check's code can stall a reader, by putting a pipe in a file's place. */
const MAX_READ_MS = 300_000;

/** The workspace's plain files that were written after the stamp, where `wanted` says so. No link is followed. */
export async function findNewFiles(
  sandbox: Sandbox,
  stamp: string,
  skippedFolders: string[],
  wanted: (path: string) => boolean,
): Promise<string[]> {
  const prune = skippedFolders.flatMap((name) => ['-name', name, '-prune', '-o']);
  const argv = ['find', '.', ...prune, '-type', 'f', '-newer', stamp, '-cnewer', stamp, '-print0'];
  const paths: string[] = [];
  await readOutput(sandbox, argv, '', async (output) => {
    let unfinished = '';
    for await (const piece of decode(output)) {
      const found = (unfinished + piece).split('\0');
      unfinished = found.pop() ?? '';
      paths.push(...found.map((path) => path.slice('./'.length)).filter(wanted));
      if (paths.length > MAX_REPORTS) throw tooLarge(`more than ${MAX_REPORTS} files`);
    }
  });
  return paths.sort();
}

/** The files are read inside the sandbox, where a link can lead to nothing of the host's. */
export async function readWorkspaceReports(sandbox: Sandbox, paths: string[], collection: Collection): Promise<void> {
  if (paths.length === 0) return;
  const archive = (await import('tar-stream')).extract();
  const unread = new Set(paths);
  async function readEntries() {
    for await (const entry of archive) {
      const path = entry.header.name.slice('./'.length);
      const chunks = entry[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
      // Without `return`, a reader that gives up does not destroy the archive.
      const bytes = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
      unread.delete(path);
      await collection.read(`The test report ${path}`, async (add) => {
        checkSize(entry.header.size ?? 0);
        await readReport(bytes, add);
      });
      while (!(await chunks.next()).done);
    }
  }
  const argv = ['tar', '-cf', '-', '--no-recursion', '--hard-dereference', '--null', '-T', '-'];
  await readOutput(sandbox, argv, paths.map((path) => `./${path}\0`).join(''), async (output) => {
    await Promise.all([pipeline(output, archive), readEntries()]);
  });
  for (const path of unread) collection.addProblem(`The test report ${path}`, new Error('it is gone or unreadable'));
}

async function readOutput(
  sandbox: Sandbox,
  argv: string[],
  stdin: string,
  read: (output: AsyncIterable<Buffer>) => Promise<void>,
): Promise<void> {
  const process = sandbox.exec({ argv, env: {}, stdin });
  const deadline = setTimeout(() => process.stop(0), MAX_READ_MS);
  process.stderr.resume();
  try {
    await read(process.stdout.iterator({ destroyOnReturn: false }));
    const { signal } = await process.exit;
    if (signal) throw new Error(`${argv[0]} was ended by ${signal}`);
  } catch (error) {
    process.stop(0);
    process.stdout.resume();
    throw error;
  } finally {
    clearTimeout(deadline);
  }
}
