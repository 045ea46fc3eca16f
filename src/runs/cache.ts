import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, link, mkdir, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { type Mount, SANDBOX_HOME } from '../model/index.js';
import type { Sandbox } from '../sandbox/index.js';
import { describeExit, stopProcess } from './processes.js';
import type { RunFolder } from './run-folders.js';

const PNPM_STORE = '.local/share/pnpm/store';
export const OWN_CACHE = '.cache/propr';

/** Where package managers keep downloads, under the home. `.cache` serves pip, uv, Yarn 1, Corepack and Go's builds. */
const CACHED = [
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
const UNCHANGED = 3;
const TAR_TIMEOUT_MS = 600_000;

const UNPACK = `cd && tar -xf ${ARCHIVE} && touch ${STAMP}`;
const PACK = `cd || exit 2
for path in ${CACHED.join(' ')}; do [ -e $path ] && set -- "$@" $path; done
[ -e ${STAMP} ] && changed="-newercm ${STAMP}" || changed="! -type d"
[ -n "$(find "$@" $changed -print -quit)" ] || exit ${UNCHANGED}
exec tar -cf - "$@"`;

/**
 * A repository's package caches, kept between tasks as one archive. Each sandbox unpacks a private copy, and packs
 * it, by itself: the host never looks inside, so it follows no link, and the agent cannot write what others get.
 */
export class PackageCache {
  private readonly archive: string;
  private mounted = false;

  constructor(
    root: string,
    repositoryId: string,
    private readonly folder: RunFolder,
    private readonly limitBytes: number,
  ) {
    this.archive = join(root, `${createHash('sha256').update(repositoryId).digest('hex').slice(0, 32)}.tar`);
  }

  /** A second name for the archive, so that another task may replace it meanwhile. */
  async mounts(): Promise<Mount[]> {
    const source = join(this.folder.path, 'cache.tar');
    this.mounted =
      this.limitBytes > 0 &&
      (await link(this.archive, source).then(
        () => true,
        () => false,
      ));
    return this.mounted ? [{ source, target: ARCHIVE, writable: false }] : [];
  }

  async restore(sandbox: Sandbox): Promise<void> {
    if (!this.mounted) return;
    const process = startTar(sandbox, UNPACK);
    process.stdout.resume();
    const exit = await process.exit;
    if (exit.code !== 0) throw new Error(`tar ${describeExit(exit)}`);
  }

  async save(sandbox: Sandbox): Promise<void> {
    if (this.limitBytes === 0) return;
    const packed = join(this.folder.path, 'packed.tar');
    const process = startTar(sandbox, PACK);
    const { limitBytes } = this;
    let bytes = 0;
    async function* withinLimit(chunks: AsyncIterable<Buffer>) {
      for await (const chunk of chunks) {
        bytes += chunk.length;
        if (bytes <= limitBytes) yield chunk;
        else process.stop(0);
      }
    }
    await pipeline(process.stdout, withinLimit, createWriteStream(packed));
    const exit = await process.exit;
    if (bytes > limitBytes) {
      await rm(this.archive, { force: true });
      throw new Error('they are larger than PROPR_CACHE_LIMIT_MB, and start afresh');
    }
    if (exit.code === UNCHANGED) return;
    if (exit.code !== 0) throw new Error(`tar ${describeExit(exit)}`);
    await chmod(packed, 0o644);
    await mkdir(dirname(this.archive), { recursive: true, mode: 0o700 });
    await rename(packed, this.archive);
  }
}

function startTar(sandbox: Sandbox, script: string) {
  const process = sandbox.exec({ argv: ['sh', '-c', script], env: {} });
  const deadline = setTimeout(() => stopProcess(sandbox, process, 0), TAR_TIMEOUT_MS);
  void process.exit.then(() => clearTimeout(deadline));
  process.stderr.resume();
  return process;
}
