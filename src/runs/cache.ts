import { createHash } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Mount, SANDBOX_HOME } from '../model/index.js';
import type { Sandbox } from '../sandbox/index.js';
import { Archive, runOwnScript } from './archive.js';
import type { RunFolder } from './run-folders.js';

const PNPM_STORE = '.local/share/pnpm/store';
export const OWN_CACHE = '.cache/propr';

/** Where package managers keep downloads, under the home. `.cache` serves pip, uv, Yarn 1, Corepack and Go's builds. */
export const CACHED = [
  '.cache',
  '.npm/_cacache',
  PNPM_STORE,
  '.yarn/berry/cache',
  '.m2/repository',
  '.gradle/caches',
  '.gradle/wrapper',
  '.cargo/registry',
  'go/pkg/mod',
];

export const cacheEnv = {
  PROPR_CACHE_DIR: `${SANDBOX_HOME}/${OWN_CACHE}`,
  pnpm_config_store_dir: `${SANDBOX_HOME}/${PNPM_STORE}`,
};

/** The workspace is a mount of its own, so pnpm would otherwise put its store among the repository's files. */
export const cacheHomeFiles = { '.config/pnpm/rc': `store-dir=${cacheEnv.pnpm_config_store_dir}\n` };

const ARCHIVE = '/opt/propr/cache.tar';
const STAMP = '.cache-restored';

const UNPACK = `cd && tar -xf ${ARCHIVE} && touch ${STAMP}`;
const PACK = `cd || exit 2
for path in ${CACHED.join(' ')}; do [ -e $path ] && set -- "$@" $path; done
[ -e ${STAMP} ] && changed="-newercm ${STAMP}" || changed="! -type d"
[ -n "$(find "$@" $changed -print -quit)" ] || exit 0
exec tar -cf - "$@"`;

/** A repository's package caches, kept between tasks as one archive. */
export class PackageCache {
  /** The folder of the kept setups, which count on what they put in these caches. */
  readonly setups: string;
  private readonly archive: Archive;

  constructor(
    root: string,
    repositoryId: string,
    folder: RunFolder,
    readonly limitBytes: number,
  ) {
    const name = join(root, createHash('sha256').update(repositoryId).digest('hex').slice(0, 32));
    this.setups = `${name}-setups`;
    this.archive = new Archive(`${name}.tar`, ARCHIVE, folder, limitBytes);
  }

  mounts(): Promise<Mount[]> {
    return this.archive.mounts();
  }

  async restore(sandbox: Sandbox): Promise<void> {
    if (this.archive.isMounted) await runOwnScript(sandbox, UNPACK);
  }

  async save(sandbox: Sandbox): Promise<void> {
    if (this.limitBytes === 0 || (await this.archive.pack(sandbox, PACK)) !== 'too_large') return;
    for (const path of [this.setups, this.archive.path]) await rm(path, { recursive: true, force: true });
    throw new Error('they are larger than PROPR_CACHE_LIMIT_MB, and start afresh');
  }
}
