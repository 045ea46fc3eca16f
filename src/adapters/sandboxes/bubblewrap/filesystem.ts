import { lstatSync, readlinkSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Mount } from '../../../contract/index.js';
import { isWithin } from '../host.js';
import { accountMounts, generatedMount, writeReadable } from '../launch.js';
import { makeFolder, makeMountPoints, temporaryMounts } from '../mounts.js';
import type { HostUser } from '../ownership.js';
import type { RunFolder } from '../run-folders.js';
import { SYSTEM_FOLDERS, systemFiles } from './system-files.js';
import type { StandIn, Toolchains } from './toolchains.js';

export const HOSTNAME = 'sandbox';

/** What stands in for a hidden file whose reader refuses an empty one. */
const BLANK_CONTENT: Record<string, string> = { 'settings.xml': '<settings/>\n' };

const readOnly = (path: string): Mount => ({ source: path, target: path, writable: false });
const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Every mount of a sandbox, in order. */
export function layOut(common: Mount[], toolchains: Toolchains, folder: RunFolder, user: HostUser): Mount[] {
  const scratch = (name: string, target: string, mode: number): Mount => {
    return { source: makeFolder(join(folder.path, name), mode), target, writable: true };
  };
  const cover = (target: string, index: number): Mount => {
    if (statSync(target).isDirectory()) return scratch(`cover-${index}`, target, 0o755);
    const content = BLANK_CONTENT[basename(target)] ?? '';
    return { source: writeReadable(join(folder.path, `cover-${index}`), content), target, writable: false };
  };
  const standIn = ({ target, links }: StandIn, index: number): Mount => {
    const mount = scratch(`programs-${index}`, target, 0o755);
    for (const [name, destination] of links) symlinkSync(destination, join(mount.source, name));
    return mount;
  };
  const standIns = toolchains.standIns.map(standIn);
  const host = [...toolchains.mounts, ...standIns, ...toolchains.hidden.map(cover)];
  host.sort((a, b) => a.target.length - b.target.length);
  // A stand-in is writable only until it has room for the mounts that lie in it.
  makeMountPoints(host, []);
  for (const mount of standIns) mount.writable = false;
  return [
    ...SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isDirectory()).map(readOnly),
    ...systemFiles().map(readOnly),
    ...accountMounts(folder, user),
    generatedMount(folder, 'hosts', [`127.0.0.1 localhost ${HOSTNAME}`, '::1 ip6-localhost']),
    generatedMount(folder, 'nsswitch.conf', ['passwd: files', 'group: files', 'hosts: files']),
    ...temporaryMounts(folder.path),
    // The home comes first: a service whose own home is /home/node has toolchains inside it.
    ...common.slice(0, 1),
    ...host,
    ...common.slice(1),
  ];
}

/** For `doctor`: all that a sandbox sees of the host. */
export function describeMounts({ mounts, standIns, hidden }: Toolchains): string {
  const isSingle = (path: string) => standIns.some(({ target }) => target === dirname(path));
  const system = SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isDirectory());
  const whole = mounts.map(({ target }) => target).filter((path) => !isSingle(path) || statSync(path).isDirectory());
  const lists = {
    'read-only': [...system, ...whole, ...systemFiles()],
    'only the programs of': standIns.map(({ target }) => target),
    hidden,
  };
  return Object.entries(lists)
    .flatMap(([name, paths]) => (paths.length > 0 ? `${name}: ${paths.join(', ')}` : []))
    .join('; ');
}

export function filesystemArguments(mounts: Mount[]): string[] {
  const links = SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isSymbolicLink());
  return [
    ...links.flatMap((path) => ['--symlink', readlinkSync(path), path]),
    ...['--proc', '/proc', '--dev', '/dev', '--perms', '1777', '--tmpfs', '/dev/shm'],
    ...mounts.flatMap(({ source, target, writable }, index) => [
      // The folders that bubblewrap makes on its own are closed to all but their owner.
      ...(mounts.slice(0, index).some((outer) => isWithin(target, outer.target)) ? [] : ['--dir', dirname(target)]),
      ...[writable ? '--bind' : '--ro-bind', source, target],
    ]),
  ];
}
