import { posix } from 'node:path';
import { SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import type { Installed } from './installed-packages.js';
import { ENV_FILE, PATH_FILE } from './session-env.js';
import { foldersAbove, GIT_HEAD, isInside, type Listing, newRoots, shortPath } from './setup-listing.js';

/** One run of a setup on the unmodified base, as the files' times tell it. */
export interface Observation {
  before: Listing;
  after: Listing;
  startedAt: number;
  /** The absolute paths of the files that are part of the setup's key. */
  inputs: Set<string>;
}

/** How a later sandbox gets what a setup left. */
export interface Reuse {
  /** `all` stands in for the setup. With `packages` the setup runs again, and finds its dependencies installed. */
  kind: 'all' | 'packages' | 'nothing';
  /** Why it is not `all`. */
  reason: string | null;
  /** What the archive takes the place of. */
  replaces: string[];
  /** What the setup must make again, for a run on kept packages to count as a whole one. */
  outputs: string[];
}

/** Yarn 1 reads these whenever it reads the manifest beside them. */
const DOCUMENT = /\/(readme|licen[cs]e|unlicense|notice|authors)([-_]\w+)?(\.(md|markdown|txt|rst))?$/i;

const inWorkspace = (path: string) => isInside(path, SANDBOX_WORKSPACE) && path !== GIT_HEAD;

export function addedBy({ before, after }: Observation): Listing {
  return new Map([...after].filter(([path]) => !before.has(path)));
}

/** The first of the project's own sources that was read, linked, changed or removed. */
export function firstSourceUsed({ before, after, startedAt, inputs }: Observation, withDocuments = false) {
  let first: { path: string; at: number } | null = null;
  for (const [path, { kind }] of before) {
    if (kind === 'folder' || !inWorkspace(path) || inputs.has(path)) continue;
    if (!withDocuments && DOCUMENT.test(path)) continue;
    const now = after.get(path);
    const at = now ? Math.min(...[now.readAt, now.changedAt].filter((time) => time >= startedAt)) : startedAt;
    if (at < (first?.at ?? Number.POSITIVE_INFINITY)) first = { path, at };
  }
  return first;
}

/** Why a copy of its files could not stand in for the setup on another commit, if that is so. */
export function obstacleIn(observation: Observation): string | null {
  const { before, after, startedAt, inputs } = observation;
  const made = [...newRoots(before, after), ...changedFiles(observation)];
  const onlyInstalls = made.every((path) => !inWorkspace(path) || inputs.has(path) || path.endsWith('/node_modules'));
  const source = firstSourceUsed(observation) ?? (onlyInstalls ? null : firstSourceUsed(observation, true));
  if (source) return `it uses ${shortPath(source.path)}`;
  const wasRead = (path: string) => (after.get(path)?.readAt ?? startedAt) >= startedAt;
  if (wasRead(GIT_HEAD)) return 'it uses git';

  // Package managers look through the folders that lead to manifests.
  const searched = new Set([SANDBOX_WORKSPACE, ...[...inputs].flatMap(foldersAbove)]);
  for (const [path, { kind }] of before) {
    if (kind === 'folder' && inWorkspace(path) && !searched.has(path) && wasRead(path)) {
      return `it looks through ${shortPath(path)}`;
    }
    if (!after.has(path)) return `it removes ${shortPath(path)}`;
  }
  const changed = changedFiles(observation).filter((path) => !inputs.has(path) && !isExport(path));
  const outside = changed[0] ?? newRoots(before, after).find((path) => !isInside(path, SANDBOX_HOME));
  return outside ? `it writes to ${shortPath(outside)}` : null;
}

/** Everything that the setup left, for one that met no obstacle. */
export function keepAll(observation: Observation): { reuse: Reuse; files: string[] } {
  const added = addedBy(observation);
  const changed = changedFiles(observation);
  if (changed.length === 0 && [...added.values()].every(({ kind }) => kind === 'folder')) return keepNothing(null);
  const replaces = [...newRoots(observation.before, observation.after).filter(inWorkspace), ...changed];
  return { reuse: { kind: 'all', reason: null, replaces, outputs: [] }, files: [...added.keys(), ...changed] };
}

export function keepPackages(observation: Observation, installed: Installed[], reason: string) {
  const { before, after, inputs } = observation;
  const kept = new Set(installed.flatMap(({ files }) => files));
  if (!installed.some(({ hasPackages }) => hasPackages)) return keepNothing(reason);
  for (const path of [...kept]) {
    for (let up = posix.dirname(path); !before.has(up) && !kept.has(up); up = posix.dirname(up)) kept.add(up);
  }
  const built = [...newRoots(before, after), ...changedFiles(observation)].filter(
    (path) => inWorkspace(path) && !kept.has(path) && !inputs.has(path) && !path.endsWith('/node_modules'),
  );
  const replaces = installed.flatMap(({ roots }) => roots);
  const outputs = [...built, ...installed.flatMap(({ own }) => own)];
  const reuse: Reuse = { kind: 'packages', reason, replaces, outputs };
  return { reuse, files: [...after.keys()].filter((path) => kept.has(path)) };
}

export function keepNothing(reason: string | null): { reuse: Reuse; files: string[] } {
  return { reuse: { kind: 'nothing', reason, replaces: [], outputs: [] }, files: [] };
}

const isExport = (path: string) => path === ENV_FILE || path === PATH_FILE;

function changedFiles({ before, after, startedAt }: Observation): string[] {
  const changed = [...after].filter(([, { kind, changedAt }]) => kind !== 'folder' && changedAt >= startedAt);
  return changed.map(([path]) => path).filter((path) => before.has(path) && path !== GIT_HEAD);
}
