import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packagePath } from '../../../platform/config/index.js';

export interface AppArmorFix {
  /** Where the profile belongs. */
  path: string;
  profile: string;
  /** Run as root, in order, they install and load it. */
  commands: string[][];
}

/** Null unless AppArmor restricts user namespaces and bubblewrap has no profile yet. */
export function appArmorFix(root = '/'): AppArmorFix | null {
  const restriction = join(root, 'proc/sys/kernel/apparmor_restrict_unprivileged_userns');
  if (!existsSync(restriction) || readFileSync(restriction, 'utf8').trim() !== '1') return null;
  const path = join(root, 'etc/apparmor.d/pullwright-bwrap');
  // Later releases of Ubuntu bring their own, and two profiles for one program conflict.
  if (existsSync(path) || existsSync(join(root, 'etc/apparmor.d/bwrap-userns-restrict'))) return null;
  const source = packagePath('assets/apparmor/pullwright-bwrap');
  const commands = [
    ['install', '-m', '0644', source, path],
    ['apparmor_parser', '--replace', path],
  ];
  return { path, profile: readFileSync(source, 'utf8'), commands };
}
