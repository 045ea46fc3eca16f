import { constants } from 'node:fs';
import { type FileHandle, open, opendir } from 'node:fs/promises';

const FLAGS = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK;

/** Opens each step from the one before, so that no link is followed even while the agent is still changing the tree. */
async function withOpened<Result>(root: string, path: string, use: (handle: FileHandle) => Promise<Result>) {
  let handle: FileHandle | undefined;
  try {
    handle = await open(root, constants.O_RDONLY | constants.O_DIRECTORY);
    for (const name of path.split('/')) {
      const parent: FileHandle = handle;
      handle = await open(`/proc/self/fd/${parent.fd}/${name}`, FLAGS);
      await parent.close();
    }
    return await use(handle);
  } catch {
    return null;
  } finally {
    await handle?.close();
  }
}

/** A file that an agent could have written; null if it is missing, behind a link, special or too large. */
export function readUntrusted(root: string, path: string, limitBytes: number): Promise<string | null> {
  return withOpened(root, path, async (handle) => {
    const stats = await handle.stat();
    if (!stats.isFile() || stats.size > limitBytes) return null;
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(stats.size), 0, stats.size, 0);
    return new TextDecoder().decode(buffer.subarray(0, bytesRead));
  });
}

/** The first names in a folder that an agent could have written. */
export async function listUntrusted(root: string, path: string, limit: number): Promise<string[]> {
  const names: string[] = [];
  await withOpened(root, path, async (handle) => {
    for await (const entry of await opendir(`/proc/self/fd/${handle.fd}`)) {
      if (names.push(entry.name) >= limit) break;
    }
  });
  return names.sort();
}
