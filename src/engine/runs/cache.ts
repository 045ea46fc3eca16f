import { createHash } from 'node:crypto';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import { type Mount, SANDBOX_HOME } from '../../contract/index.js';
import { Archive, runOwnScript } from './archive.js';
import type { RunFolder } from './run-folders.js';
import type { RunContext } from './types.js';

const PNPM_STORE = '.local/share/pnpm/store';
export const OWN_CACHE = '.cache/propr';

/** Where package managers keep downloads, under the home. `.cache` serves pip, uv, Yarn 1, Corepack and Go's builds. */
export const CACHED = [
  '.cache',
  '.npm/_cacache',
  PNPM_STORE,
  '.yarn/berry/cache',
  '.yarn/berry/metadata',
  '.bun/install/cache',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
  '.cargo/registry',
  'go/pkg/mod',
];

export const cacheEnv = {
  PROPR_CACHE_DIR: `${SANDBOX_HOME}/${OWN_CACHE}`,
  // The toolchain is read-only, so `npm install --global` needs a place of its own.
  npm_config_prefix: `${SANDBOX_HOME}/.local`,
  npm_config_update_notifier: 'false',
  pnpm_config_store_dir: `${SANDBOX_HOME}/${PNPM_STORE}`,
};

/** The workspace is a mount of its own, so pnpm would otherwise put its store among the repository's files. */
export const cacheHomeFiles = { '.config/pnpm/rc': `store-dir=${cacheEnv.pnpm_config_store_dir}\n` };

const ARCHIVE = '/opt/propr/cache.tar';
const STAMP = '.cache-restored';
/** Longer than a kept setup lives, since that counts on the caches. */
const MAX_UNUSED_MS = 14 * 86_400_000;

const UNPACK = `cd && tar -xf ${ARCHIVE} && touch ${STAMP}`;
/** Only an install reads these. A package that is a hard link into them makes tar fail, and all is unpacked. */
const DOWNLOADS = ['.npm/_cacache', '.cache/yarn', '.cache/pip', `${PNPM_STORE}/*/files`, `${PNPM_STORE}/*/index*`];
const UNPACK_REST = `cd && tar ${DOWNLOADS.map((path) => `--exclude='${path}'`).join(' ')} -xf ${ARCHIVE} || { ${UNPACK}; }`;
/** uv would take its build of a local folder for current, whatever has changed in the sources. */
const PACK = `cd || exit 2
for path in ${CACHED.join(' ')}; do [ -e $path ] && set -- "$@" $path; done
[ -e ${STAMP} ] && changed="-newercm ${STAMP}" || changed="! -type d"
[ -n "$(find "$@" $changed -print -quit)" ] || exit 0
touch ${STAMP}
exec tar --exclude='.cache/uv/sdists-v*/path' --exclude='.cache/uv/sdists-v*/editable' -cf - "$@"`;

/** The package caches of a repository's base branch, kept between tasks as one archive. */
export class PackageCache {
  /** The folder of the kept setups, which count on what they put in these caches. */
  readonly setups: string;
  private readonly archive: Archive;

  constructor(
    root: string,
    { repository, task, past }: RunContext,
    folder: RunFolder,
    readonly limitBytes: number,
    hasSecrets: boolean,
  ) {
    // The branch counts, since another one may hold an agent's work that nobody has reviewed.
    // What was fetched with secrets is not for a sandbox that has none.
    const owner = JSON.stringify([repository.id, past ?? task.baseBranch, hasSecrets]);
    const name = join(root, createHash('sha256').update(owner).digest('hex').slice(0, 32));
    this.setups = `${name}-setups`;
    this.archive = new Archive(`${name}.tar`, ARCHIVE, folder, limitBytes);
  }

  mounts(): Promise<Mount[]> {
    return this.archive.mounts();
  }

  async restore(sandbox: Sandbox): Promise<void> {
    if (this.archive.isMounted) await runOwnScript(sandbox, UNPACK);
  }

  /** For a sandbox that will neither install anything nor save the caches. */
  async restoreWithoutDownloads(sandbox: Sandbox): Promise<void> {
    if (this.archive.isMounted) await runOwnScript(sandbox, UNPACK_REST);
  }

  async save(sandbox: Sandbox): Promise<void> {
    if (this.limitBytes === 0 || (await this.archive.pack(sandbox, PACK)) !== 'too_large') return;
    for (const path of [this.setups, this.archive.path]) await rm(path, { recursive: true, force: true });
    throw new Error('they are larger than PROPR_CACHE_LIMIT_MB, and start afresh');
  }
}

/** Removes those of branches and repositories that get no more tasks. Each use links an archive, and so sets its change time. */
export async function sweepCaches(root: string): Promise<void> {
  for (const name of await readdir(root).catch(() => [])) {
    const path = join(root, name);
    const found = /^[\da-f]{32}(\.tar|-setups)$/.test(name) ? await stat(path).catch(() => null) : null;
    if (found && Date.now() - found.ctimeMs > MAX_UNUSED_MS) await rm(path, { recursive: true, force: true });
  }
}
