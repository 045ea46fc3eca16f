import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Mount, PullwrightError, SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { packagePath } from '../../platform/config/index.js';
import type { Setup } from './launcher/protocol.mjs';
import { makeFolder } from './mounts.js';
import type { HostUser } from './ownership.js';
import type { RunFolder } from './run-folders.js';
import type { SandboxSpec } from './types.js';

const LAUNCHER_DIR = '/run/propr-launcher';

/**
 * Process 1 is this shell, because Node cannot reap orphans, and their zombies would use up the process limit.
 * It wakes the launcher if something stops it, and exits with it, upon which the kernel kills all that is left.
 * It looks for the launcher in /proc, since `kill -0` is refused once that has changed its ids.
 */
const INIT = `exec 3<&0
"$@" <&3 3<&- &
launcher=$!
exec <&- >&- 3<&-
trap 'kill -CONT $launcher 2>&-' CHLD
while [ -e /proc/$launcher ]; do wait $launcher; done
`;

/** The first command of a sandbox, as arguments for `/bin/sh`. */
export function initArguments(node: string, leaseMs: number): string[] {
  return [`${LAUNCHER_DIR}/init`, node, '--v8-pool-size=1', `${LAUNCHER_DIR}/main.cjs`, String(leaseMs)];
}

const PROGRAMS_DIR = `${LAUNCHER_DIR}/programs`;

/**
 * Stands in for a program such as the agent's CLI. One that starts with `#!/usr/bin/env node` gets the Node that it was
 * installed for, which may be much newer than the repository's. The commands that it runs still find the repository's.
 */
const PROGRAM_SHIM = `#!/bin/sh
own=\${PATH##*${PROGRAMS_DIR}:}
program=$(PATH=$own command -v "\${0##*/}") || exit 127
interpreter=$(head -c 200 "$program" | sed -nE '1s,^#! ?/usr/bin/env (-S )?([a-z]),\\2,p')
[ -n "$interpreter" ] || exec "$program" "$@"
set -- $interpreter "$program" "$@"
interpreter=$(PATH=$own command -v "$1") || interpreter=$1
shift
exec "$interpreter" "$@"
`;

const SHIM_NEEDS = ['head', 'sed'];

const pathPrefix = ({ path = [] }: SandboxSpec) => (path.length > 0 ? [...path, PROGRAMS_DIR] : []);

export function baseSetup(spec: SandboxSpec): Setup {
  const env = { HOME: SANDBOX_HOME, USER: 'node', LOGNAME: 'node', LANG: 'C.UTF-8' };
  const ports = spec.ports.map(({ port }) => port);
  return { ports, workspace: SANDBOX_WORKSPACE, env, path: pathPrefix(spec), prefix: [] };
}

/** An image's /etc/profile resets the PATH, and some agents run each command in a login shell. */
export function loginPathMounts(folder: RunFolder, spec: SandboxSpec): Mount[] {
  const prefix = pathPrefix(spec).map((one) => `'${one.replaceAll("'", `'\\''`)}':`);
  // The variable holds the folders that the repository's setup has added.
  const text = `PATH=\${PROPR_PATH_PREFIX:+$PROPR_PATH_PREFIX:}${prefix.join('')}$PATH\n`;
  const source = writeReadable(join(folder.path, 'path.sh'), text);
  return [{ source, target: '/etc/profile.d/pullwright-path.sh', writable: false }];
}

/** A copy, since the package may be unreadable for the agent's user, or out of a Docker engine's sight. */
export function launcherMount(folder: RunFolder, spec: SandboxSpec): Mount {
  const built = packagePath('dist/adapters/sandboxes/launcher/main.cjs');
  if (!existsSync(built)) {
    throw new PullwrightError('sandbox_unavailable', `The sandbox's launcher is not at ${built}; run "npm run build".`);
  }
  const copy = makeFolder(join(folder.path, 'launcher'), 0o755);
  writeReadable(join(copy, 'main.cjs'), readFileSync(built));
  writeReadable(join(copy, 'init'), INIT);
  if (spec.path?.length) {
    const shims = makeFolder(join(copy, basename(PROGRAMS_DIR)), 0o755);
    for (const name of spec.programs.filter((name) => !name.includes('/') && !SHIM_NEEDS.includes(name))) {
      chmodSync(writeReadable(join(shims, name), PROGRAM_SHIM), 0o755);
    }
  }
  return { source: copy, target: LAUNCHER_DIR, writable: false };
}

/** Gives the agent's ids a name and a home, which many programs look up. */
export function accountMounts(folder: RunFolder, { uid, gid }: HostUser): Mount[] {
  const users = ['root:x:0:0::/root:/bin/sh', `node:x:${uid}:${gid}::${SANDBOX_HOME}:/bin/bash`];
  return [
    generatedMount(folder, 'passwd', [...users, 'nobody:x:65534:65534::/:/bin/false']),
    generatedMount(folder, 'group', ['root:x:0:', `node:x:${gid}:`, 'nogroup:x:65534:']),
  ];
}

/** A file of ours in the sandbox's /etc. */
export function generatedMount(folder: RunFolder, name: string, lines: string[]): Mount {
  const source = writeReadable(join(folder.path, name), `${lines.join('\n')}\n`);
  return { source, target: `/etc/${name}`, writable: false };
}

/** Readable for everyone, whatever the umask. */
export function writeReadable(path: string, content: string | Buffer): string {
  writeFileSync(path, content);
  chmodSync(path, 0o644);
  return path;
}
