import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Environment } from '../../platform/config/index.js';
import type { Installation } from './types.js';

/** A folder that has one subfolder for each version, and where the programs are in such a subfolder. */
type Shelf = [folder: string, bin?: string];

function shelvesOf(tool: string, { home, raw }: Environment): Shelf[] {
  const data = raw.XDG_DATA_HOME || join(home, '.local/share');
  const under = (variable: string, fallback: string, rest: string) => join(raw[variable] || fallback, rest);
  const versionsOf = (manager: string) => under(`${manager.toUpperCase()}_ROOT`, join(home, `.${manager}`), 'versions');
  const own = new Map<string, Shelf[]>([
    [
      'node',
      [
        [under('NVM_DIR', join(home, '.nvm'), 'versions/node')],
        [under('FNM_DIR', join(data, 'fnm'), 'node-versions'), 'installation/bin'],
        [under('VOLTA_HOME', join(home, '.volta'), 'tools/image/node')],
        [under('N_PREFIX', '/usr/local', 'n/versions/node')],
        [versionsOf('nodenv')],
      ],
    ],
    ['python', [[versionsOf('pyenv')], [raw.UV_PYTHON_INSTALL_DIR || join(data, 'uv/python')]]],
    ['go', [[versionsOf('goenv')], [join(home, 'sdk')]]],
    ['ruby', [[versionsOf('rbenv')], [join(home, '.rubies')]]],
    ['rust', [[under('RUSTUP_HOME', join(home, '.rustup'), 'toolchains')]]],
    ['java', [[under('SDKMAN_DIR', join(home, '.sdkman'), 'candidates/java')], ['/usr/lib/jvm']]],
  ]);
  const asdfName = tool === 'node' ? 'nodejs' : tool === 'go' ? 'golang' : tool;
  return [
    ...(own.get(tool) ?? []),
    [under('MISE_DATA_DIR', join(data, 'mise'), `installs/${tool}`)],
    [under('ASDF_DATA_DIR', join(home, '.asdf'), `installs/${asdfName}`)],
  ];
}

/** Null for an alias such as `22` or `latest`, a virtual environment, or another implementation such as PyPy. */
function versionOfFolder(tool: string, name: string): string | null {
  const java = tool === 'java' && /^java-(\d+)-/.exec(name)?.[1];
  if (java) return `${java}.0.0`;
  const channel = tool === 'rust' && /^(nightly|beta)(-\d{4}-\d\d-\d\d)?/.exec(name)?.[0];
  return channel || (/^(?:v|go|ruby-|cpython-|temurin-|openjdk-)?(\d+\.\d+\.\d+)(?:-|$)/.exec(name)?.[1] ?? null);
}

/** The versions that the host's own version managers have installed. */
export async function hostInstallations(tool: string, environment: Environment): Promise<Installation[]> {
  const found: Installation[] = [];
  for (const [shelf, bin = 'bin'] of shelvesOf(tool, environment)) {
    for (const name of await readdir(shelf).catch(() => [])) {
      const version = versionOfFolder(tool, name);
      const folder = join(shelf, name, bin);
      if (!version || !(await stat(folder).catch(() => null))?.isDirectory()) continue;
      const env: Installation['env'] = tool === 'java' ? { JAVA_HOME: join(shelf, name) } : {};
      found.push({ tool, version, path: [folder], mounts: [], env });
    }
  }
  return found;
}
