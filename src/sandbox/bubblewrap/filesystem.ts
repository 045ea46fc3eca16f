import { existsSync, lstatSync, readdirSync, readlinkSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Mount } from '../../model/index.js';
import { isWithin } from '../host.js';
import { accountMounts, generatedMount, writeReadable } from '../launch.js';
import { makeFolder, temporaryMounts } from '../mounts.js';
import type { User } from '../ownership.js';
import type { RunFolder } from '../run-folders.js';
import { SYSTEM_FOLDERS, type Toolchains } from './toolchains.js';

export const HOSTNAME = 'sandbox';

/** What programs need of /etc. The rest of it describes the host, or holds its secrets. */
const SHARED_ETC = [
  ...['alternatives', 'ld.so.cache', 'ld.so.conf', 'ld.so.conf.d', 'localtime', 'os-release', 'debian_version'],
  ...['ssl/certs', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust', 'ca-certificates', 'crypto-policies'],
  ...['protocols', 'services', 'mime.types', 'fonts', 'terminfo', 'maven/m2.conf', 'maven/logging'],
];
const VERSIONED_ETC = /^(java-\d+-openjdk|python3[.\d]*|perl)$/;

/** What stands in for a hidden file whose reader refuses an empty one. */
const BLANK_CONTENT: Record<string, string> = { 'settings.xml': '<settings/>\n' };

const readOnly = (path: string): Mount => ({ source: path, target: path, writable: false });
const entryAt = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Every mount of a sandbox, in order. */
export function layOut(common: Mount[], toolchains: Toolchains, folder: RunFolder, user: User): Mount[] {
  const scratch = (name: string, target: string, mode: number): Mount => {
    return { source: makeFolder(join(folder.path, name), mode), target, writable: true };
  };
  const cover = (target: string, index: number): Mount => {
    if (statSync(target).isDirectory()) return scratch(`cover-${index}`, target, 0o755);
    const content = BLANK_CONTENT[basename(target)] ?? '';
    return { source: writeReadable(join(folder.path, `cover-${index}`), content), target, writable: false };
  };
  const etc = [...SHARED_ETC, ...readdirSync('/etc').filter((name) => VERSIONED_ETC.test(name))];
  return [
    ...SYSTEM_FOLDERS.filter((path) => entryAt(path)?.isDirectory()).map(readOnly),
    ...etc.map((name) => readOnly(`/etc/${name}`)).filter(({ source }) => existsSync(source)),
    ...accountMounts(folder, user),
    generatedMount(folder, 'hosts', [`127.0.0.1 localhost ${HOSTNAME}`, '::1 ip6-localhost']),
    generatedMount(folder, 'nsswitch.conf', ['passwd: files', 'group: files', 'hosts: files']),
    ...temporaryMounts(folder.path),
    // The home comes first: a service whose own home is /home/node has toolchains inside it.
    ...common.slice(0, 1),
    ...[...toolchains.mounts, ...toolchains.hidden.map(cover)].sort((a, b) => a.target.length - b.target.length),
    ...common.slice(1),
  ];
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
