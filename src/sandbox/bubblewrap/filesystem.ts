import { chmodSync, existsSync, lstatSync, readdirSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Mount, SANDBOX_HOME } from '../../model/index.js';
import { isWithin } from '../host.js';
import { launcherFolder } from '../launch.js';
import { LAUNCHER_DIR } from '../launcher/protocol.mjs';
import { makeFolder } from '../mounts.js';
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

const readOnly = (source: string, target = source): Mount => ({ source, target, writable: false });

/** Every mount of a sandbox, in order. */
export function layOut(common: Mount[], toolchains: Toolchains, folder: RunFolder, ids: { uid: number; gid: number }) {
  const write = (name: string, text: string) => {
    const path = join(folder.path, name);
    writeFileSync(path, text);
    chmodSync(path, 0o644);
    return path;
  };
  const generated = Object.entries({
    passwd: `root:x:0:0::/root:/bin/sh\nnode:x:${ids.uid}:${ids.gid}::${SANDBOX_HOME}:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `root:x:0:\nnode:x:${ids.gid}:\nnogroup:x:65534:\n`,
    hosts: `127.0.0.1 localhost ${HOSTNAME}\n::1 ip6-localhost\n`,
    'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files\n',
  });
  const [emptyFile, emptyFolder] = [write('empty-file', ''), makeFolder(join(folder.path, 'empty'), 0o755)];
  const etc = [...SHARED_ETC, ...readdirSync('/etc').filter((name) => VERSIONED_ETC.test(name))];
  const [home, ...others] = common;
  return [
    ...SYSTEM_FOLDERS.filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isDirectory()).map((path) =>
      readOnly(path),
    ),
    ...etc.map((name) => readOnly(`/etc/${name}`)).filter(({ source }) => existsSync(source)),
    ...generated.map(([name, text]) => readOnly(write(name, text), `/etc/${name}`)),
    // On disk, since nothing may limit what a tmpfs takes of the host's memory.
    { source: makeFolder(join(folder.path, 'tmp'), 0o1777), target: '/tmp', writable: true },
    { source: makeFolder(join(folder.path, 'var-tmp'), 0o1777), target: '/var/tmp', writable: true },
    readOnly(launcherFolder(), LAUNCHER_DIR),
    // A service whose own home is /home/node has toolchains that lie inside the sandbox's.
    ...(home ? [home] : []),
    ...toolchains.mounts,
    ...toolchains.hidden.map((path) => readOnly(statSync(path).isDirectory() ? emptyFolder : emptyFile, path)),
    ...others,
  ];
}

export function filesystemArguments(mounts: Mount[]): string[] {
  const links = SYSTEM_FOLDERS.filter((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  return [
    ...links.flatMap((path) => ['--symlink', readlinkSync(path), path]),
    ...['--proc', '/proc', '--dev', '/dev', '--perms', '1777', '--tmpfs', '/dev/shm'],
    ...mounts.flatMap(({ source, target, writable }, index) => [
      // The folders that bubblewrap makes on its own are closed to all but their owner.
      ...(mounts.slice(0, index).some((outer) => isWithin(target, outer.target)) ? [] : ['--dir', dirname(target)]),
      ...[writable ? '--bind' : '--ro-bind', source, target],
    ]),
    ...['--remount-ro', '/'],
  ];
}
