import { chmodSync, lstatSync, mkdirSync, rmdirSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { type Mount, PullwrightError, SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { isWithin, realPath } from './host.js';
import type { SandboxSpec } from './types.js';

/** The home, the workspace and the caller's mounts, in order, with links resolved. */
export function requestedMounts({ home, workspace, mounts }: SandboxSpec): Mount[] {
  const own = [
    { source: home, target: SANDBOX_HOME, writable: true },
    { source: workspace, target: SANDBOX_WORKSPACE, writable: true },
  ];
  return [...own, ...mounts].map(({ source, target, ...options }) => {
    const real = isAbsolute(source) && isAbsolute(target) && realPath(source);
    if (real) return { source: real, target: resolve(target), ...options };
    throw new PullwrightError(
      'sandbox_unavailable',
      `${source} cannot be mounted at ${target}; give the absolute path of something that exists.`,
    );
  });
}

/**
 * Makes the mount points that lie inside writable mounts, and adds them to `made`. Left to the sandbox, they would
 * belong to root, and would be made through whatever link an earlier run had put in the way.
 */
export function makeMountPoints(mounts: Mount[], made: string[]): void {
  mounts.forEach(({ source, target }, index) => {
    const outer = mounts.slice(0, index).findLast((earlier) => isWithin(target, earlier.target));
    if (!outer?.writable || outer.target === target) return;
    const end = join(outer.source, relative(outer.target, target));
    let path = outer.source;
    for (const name of relative(outer.target, target).split('/')) {
      path = join(path, name);
      const isFolder = path !== end || statSync(source).isDirectory();
      if (ensureEntry(path, isFolder)) made.push(path);
    }
  });
}

function ensureEntry(path: string, isFolder: boolean): boolean {
  const existing = lstatSync(path, { throwIfNoEntry: false });
  if (existing && (isFolder ? existing.isDirectory() : existing.isFile())) return false;
  if (existing) {
    throw new PullwrightError(
      'sandbox_unavailable',
      `${path} is not a plain ${isFolder ? 'folder' : 'file'}, and the sandbox mounts something there; remove it.`,
    );
  }
  if (isFolder) makeFolder(path, 0o755);
  else writeFileSync(path, '', { flag: 'wx' });
  return true;
}

/** With exactly this mode, whatever the umask. */
export function makeFolder(path: string, mode: number): string {
  mkdirSync(path);
  chmodSync(path, mode);
  return path;
}

/** Keeps mount points out of the agent's change. One that was moved or filled is the agent's now, and stays. */
export function removeMountPoints(made: string[]): void {
  for (const path of made.toReversed()) {
    if (realPath(path) !== path) continue;
    const entry = lstatSync(path);
    try {
      if (entry.isDirectory()) rmdirSync(path);
      else if (entry.size === 0) unlinkSync(path);
    } catch {
      // Not empty.
    }
  }
}

/**
 * On the worker's disk, where they can be measured. A tmpfs would take the host's memory where there is no cgroup, and
 * a container's own layer would fill the engine's disk unseen.
 */
export function temporaryMounts(folder: string): Mount[] {
  return Object.entries({ tmp: '/tmp', 'var-tmp': '/var/tmp' }).map(([name, target]) => ({
    source: makeFolder(join(folder, name), 0o1777),
    target,
    writable: true,
  }));
}
