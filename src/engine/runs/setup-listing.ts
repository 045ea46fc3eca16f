import { posix } from 'node:path';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import { SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { runOwnScript } from './archive.js';
import { CACHED } from './cache.js';

export const GIT_HEAD = `${SANDBOX_WORKSPACE}/.git/HEAD`;
const STAMP = `${SANDBOX_HOME}/.setup-started`;

/** Besides the caches: logs, locks and statistics that tools leave, and that nothing needs. */
const IN_HOME = [...CACHED, '.npm', '.local/state', '.config/configstore', '.config/go', '.cargo/.*', '.yarn/berry'];
const IN_TMP = ['*compile-cache*', 'hsperfdata_*', 'yarn--*', 'xfs-*', 'uv-*.lock', 'bun-node*', '.launcher-*'];
const PASSED_OVER = [
  `${SANDBOX_WORKSPACE}/.git`,
  STAMP,
  ...IN_HOME.map((path) => `${SANDBOX_HOME}/${path}`),
  ...IN_TMP.map((name) => `/tmp/${name}`),
];
const LIST = `find ${SANDBOX_HOME} /tmp /var/tmp ${GIT_HEAD} -ignore_readdir_race \\
  \\( ${PASSED_OVER.map((path) => `-path '${path}'`).join(' -o ')} \\) -prune -o -printf '%y %A@ %T@ %C@ %p\\0'`;

/** File times move in ticks, so it waits on both sides of the stamp. */
const START_CLOCK = `sleep 0.02 && touch ${STAMP} && find ${STAMP} -printf %C@ && sleep 0.02`;

/** Fails where a read leaves no trace: on a `noatime` mount, and where a copy can share the original's blocks. */
const WATCH_READS = `find . -depth -exec touch -a -h -d @1 {} + 2>&-
cd .git && echo probe > probe && touch -a -d @1 probe && cat probe > probe-copy || exit 1
[ "$(find probe -atime -1)" ] && ! cp --reflink=always probe probe-copy 2>&- && echo watched
rm -f probe probe-copy`;

const OTHER_PROCESSES = `for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $PPID | $$) ;; *) echo \${process#/proc/} ;; esac
done`;

export interface Entry {
  kind: 'folder' | 'link' | 'file';
  /** In seconds. After `watchReads`, the time of the first read. */
  readAt: number;
  /** Any program can set this one. */
  modifiedAt: number;
  changedAt: number;
}

/** What a setup can write to in a sandbox, without the caches, by absolute path. A folder comes before its entries. */
export type Listing = Map<string, Entry>;

export async function listFiles(sandbox: Sandbox): Promise<Listing> {
  const kinds: Record<string, Entry['kind']> = { d: 'folder', l: 'link' };
  const listing: Listing = new Map();
  for (const record of (await runOwnScript(sandbox, LIST)).split('\0')) {
    const [, type = '', read, modified, changed, path] = /^(\w) (\S+) (\S+) (\S+) (\/.*)$/s.exec(record) ?? [];
    const times = { readAt: Number(read), modifiedAt: Number(modified), changedAt: Number(changed) };
    if (path) listing.set(path, { kind: kinds[type] ?? 'file', ...times });
  }
  return listing;
}

/** Turns the workspace's access times back, so that the next read of each file shows. False where it would not. */
export async function watchReads(sandbox: Sandbox): Promise<boolean> {
  return (await runOwnScript(sandbox, WATCH_READS)).includes('watched');
}

/** The time now, by the clock that stamps files. */
export async function fileTime(sandbox: Sandbox): Promise<number> {
  return Number(await runOwnScript(sandbox, START_CLOCK));
}

/** The ids of the processes that earlier commands left running. */
export async function leftProcesses(sandbox: Sandbox): Promise<string[]> {
  return (await runOwnScript(sandbox, OTHER_PROCESSES)).match(/\d+/g) ?? [];
}

export async function removePaths(sandbox: Sandbox, paths: string[]): Promise<void> {
  if (paths.length > 0) await runOwnScript(sandbox, 'xargs -0 rm -rf --', paths.join('\0'));
}

/** The new paths whose folder is not new. */
export function newRoots(before: Listing, after: Listing): string[] {
  return [...after.keys()].filter((path) => !before.has(path) && before.has(posix.dirname(path)));
}

export const isInside = (path: string, folder: string) => path.startsWith(`${folder}/`);

export function foldersAbove(path: string): string[] {
  const folders = [];
  for (let folder = posix.dirname(path); folder.length > 1; folder = posix.dirname(folder)) folders.push(folder);
  return folders;
}

/** As a user would write it. */
export function shortPath(path: string): string {
  return isInside(path, SANDBOX_WORKSPACE) ? posix.relative(SANDBOX_WORKSPACE, path) : path.replace(SANDBOX_HOME, '~');
}
