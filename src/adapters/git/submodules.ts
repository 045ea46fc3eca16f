import { existsSync, realpathSync, utimesSync } from 'node:fs';
import { join, posix } from 'node:path';
import { type Mount, messageOf, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { Fetcher } from './fetcher.js';
import { makeDirectory, removeTree, tryRename, writeRef } from './files.js';
import { digest } from './names.js';
import type { Repository } from './repository.js';
import type { Runner } from './runner.js';
import { gitlinksOf } from './tracking.js';
import { localPath, withRetries } from './transport.js';
import type { Remote } from './types.js';

const DEEPEST_NESTING = 4;

interface Parent {
  git: Runner;
  remote: Remote;
  commit: string;
  files: string;
  /** Where a change has moved the submodules of `commit`. Their addresses are still that commit's. */
  gitlinks?: Map<string, string>;
  onEmpty(path: string, reason: string): Promise<void>;
}

/** Read-only copies of the submodules that can be fetched. The others stay empty folders. */
export async function submoduleMounts(
  repository: Repository,
  parent: Parent,
  target = SANDBOX_WORKSPACE,
  depth = 1,
): Promise<Mount[]> {
  if (depth > DEEPEST_NESTING || !existsSync(join(parent.files, '.gitmodules'))) return [];
  const mounts: Mount[] = [];
  for (const { path, url, commit } of await listSubmodules(parent)) {
    try {
      const remote = submoduleRemote(parent.remote, path, url);
      if (!remote) throw new Error('It is not on the same forge, or not checked out in the local repository.');
      const child = await fetchSubmodule(repository, remote, commit);
      const mount = { source: child.files, target: `${target}/${path}`, writable: false };
      mounts.push(
        mount,
        ...(await submoduleMounts(repository, { ...child, onEmpty: parent.onEmpty }, mount.target, depth + 1)),
      );
    } catch (error) {
      repository.logger.warn({ repositoryId: repository.id, path, reason: messageOf(error) }, 'submodule left empty');
      await parent.onEmpty(posix.relative(SANDBOX_WORKSPACE, `${target}/${path}`), messageOf(error));
      // Read-only all the same: a file written there could not be committed.
      const source = join(repository.layout.submodules, 'empty');
      makeDirectory(source);
      mounts.push({ source, target: `${target}/${path}`, writable: false });
    }
  }
  return mounts;
}

/** An agent may have put a link where a submodule was, and a mount would follow it. */
export function isReachedWithoutLinks(root: string, path: string): boolean {
  return existsSync(join(root, path, '/')) && realpathSync(join(root, path)) === join(realpathSync(root), path);
}

/** As `.gitmodules` of this revision has them. */
export async function submoduleNames(git: Runner, revision: string): Promise<string[]> {
  const listing = await git.attempt([
    'config',
    '-z',
    '--no-includes',
    '--name-only',
    '--blob',
    `${revision}:.gitmodules`,
    '--list',
  ]);
  return listing.stdout
    .toString()
    .split('\0')
    .flatMap((key) => /^submodule\.(.+)\.path$/.exec(key)?.[1] ?? []);
}

async function listSubmodules({ git, commit, gitlinks }: Parent) {
  const listing = await git.attempt(['config', '-z', '--no-includes', '--blob', `${commit}:.gitmodules`, '--list']);
  const records = listing.stdout.toString().split('\0');
  const settings = new Map(records.map((record) => [record.split('\n')[0] ?? '', record.split('\n')[1] ?? '']));
  const urls = new Map<string, string | undefined>();
  for (const [key, value] of settings) {
    if (key.endsWith('.path')) urls.set(value, settings.get(key.replace(/path$/, 'url')));
  }
  return [...(gitlinks ?? (await gitlinksOf(git, { revision: commit })))].flatMap(([path, id]) => {
    const url = urls.get(path);
    return url ? [{ path, url, commit: id }] : [];
  });
}

/** A repository's content never chooses another host, or another folder of this machine, for us to read. */
export function submoduleRemote(parent: Remote, path: string, url: string): Remote | null {
  const folder = localPath(parent);
  if (folder) return isReachedWithoutLinks(folder, path) ? { url: join(folder, path) } : null;
  const home = new URL(`${parent.url.replace(/\/$/, '')}/`);
  const spelledOut = url.replace(/^([\w.-]+@[\w.-]+):\/?/, 'ssh://$1/');
  if (!URL.canParse(spelledOut, home.href)) return null;
  const address = new URL(spelledOut, home);
  const isSameForge = /^(ssh|git):$/.test(address.protocol)
    ? address.hostname.toLowerCase() === home.hostname
    : address.origin === home.origin;
  return isSameForge ? { ...parent, url: home.origin + address.pathname } : null;
}

async function fetchSubmodule({ layout, git: mirror }: Repository, remote: Remote, commit: string) {
  const git = mirror.at(join(layout.submodules, `${digest(remote.url)}.git`));
  const files = join(layout.submodules, `${digest(remote.url)}-${commit}`);
  layout.ensureStore(git.gitDir);
  if (!existsSync(files)) {
    await withRetries(() => new Fetcher(git, layout).objects(remote, [commit]));
    // So that the next fetch brings only what is new.
    writeRef(git.gitDir, 'refs/latest', commit);
    const place = { workTree: layout.newScratch(), index: layout.newScratch() };
    makeDirectory(place.workTree);
    try {
      await git.bytes(['read-tree', '--reset', '-u', commit], place);
      tryRename(place.workTree, files);
    } finally {
      await removeTree(place.workTree, place.index);
    }
  }
  // Tells `tidy` that they are in use.
  for (const path of [git.gitDir, files]) utimesSync(path, new Date(), new Date());
  return { git, remote, commit, files };
}
