import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { type Mount, SANDBOX_HOME, SANDBOX_WORKSPACE } from '../model/index.js';
import type { Sandbox } from '../sandbox/index.js';
import { Archive, runOwnScript } from './archive.js';
import { CACHED, type PackageCache } from './cache.js';
import type { RunFolder } from './run-folders.js';

const ARCHIVE = '/opt/propr/setup.tar';
const STAMP = `${SANDBOX_HOME}/.setup-started`;
const MOST_KEPT = 3;
/** The host's toolchains and unpinned dependencies change without any file of the repository doing so. */
const LONGEST_LIFE_MS = 7 * 86_400_000;

/** Besides the caches: logs, locks and statistics that tools leave, and that nothing needs. */
const IN_HOME = [...CACHED, '.npm', '.local/state', '.config/configstore', '.config/go', '.cargo/.*', '.yarn/berry'];
const PASSED_OVER = [
  SANDBOX_WORKSPACE,
  ...IN_HOME.map((path) => `${SANDBOX_HOME}/${path}`),
  ...['*compile-cache*', 'hsperfdata_*', 'yarn--*', 'uv-*.lock'].map((name) => `/tmp/${name}`),
];

/** What an archive of the workspace's ignored files could not bring back, by the exit code of `inspect`. */
const OBSTACLES: Record<number, string> = {
  11: 'it left a process running',
  12: 'it wrote outside the workspace and the caches',
  13: 'it changed files that git does not ignore',
};

const inspect = (base: string) => `for process in /proc/[0-9]*; do
  case \${process#/proc/} in 1 | $PPID | $$) ;; *) exit 11 ;; esac
done
written=$(find ${SANDBOX_HOME} /tmp /var/tmp -mindepth 1 \\( ${PASSED_OVER.map((path) => `-path '${path}'`).join(' -o ')} \\) \\
  -prune -o \\( ! -type d -o -empty \\) -newercm ${STAMP} -print -quit) && [ -z "$written" ] || exit 12
changed=$(git status --porcelain --untracked-files=normal) || exit 1
[ -z "$changed" ] && [ "$(git rev-parse HEAD)" = ${base} ] || exit 13`;

const PACK = `git ls-files -z --others --directory > ${STAMP} || exit 1
[ ! -s ${STAMP} ] || exec tar -b 128 -cf - --null --verbatim-files-from -T ${STAMP}`;

/** The ignored files that `after_create` left on an unmodified base, packed before any agent has started. */
export class KeptSetup {
  private readonly archive: Archive;

  constructor(
    private readonly cache: PackageCache,
    key: string,
    folder: RunFolder,
  ) {
    this.archive = new Archive(join(cache.setups, `${key}.tar`), ARCHIVE, folder, cache.limitBytes);
  }

  async mounts(): Promise<Mount[]> {
    return (await ageOf(this.archive.path)) < LONGEST_LIFE_MS ? this.archive.mounts() : [];
  }

  /** False when none is kept. A file that the base has begun to track meanwhile stays the base's. */
  async restore(sandbox: Sandbox): Promise<boolean> {
    if (!this.archive.isMounted) return false;
    await runOwnScript(sandbox, `tar -b 128 --skip-old-files -xpf ${ARCHIVE}`);
    return true;
  }

  /** Just before the hook. File times move in ticks, so it waits for the next. */
  async begin(sandbox: Sandbox): Promise<void> {
    await runOwnScript(sandbox, `touch ${STAMP} && sleep 0.02`);
  }

  /** Just after the hook. False when it left nothing; throws when what it left cannot be kept. */
  async save(sandbox: Sandbox, base: string): Promise<boolean> {
    await runOwnScript(sandbox, inspect(base), OBSTACLES);
    const outcome = await this.archive.pack(sandbox, PACK);
    if (outcome === 'too_large') throw new Error('it is larger than PROPR_CACHE_LIMIT_MB');
    if (outcome === 'kept') await this.dropOldest();
    return outcome === 'kept';
  }

  private async dropOldest(): Promise<void> {
    const paths = (await readdir(this.cache.setups)).map((name) => join(this.cache.setups, name));
    const kept = await Promise.all(paths.map(async (path) => ({ path, age: await ageOf(path) })));
    for (const { path } of kept.sort((one, other) => one.age - other.age).slice(MOST_KEPT)) {
      await rm(path, { force: true });
    }
  }
}

async function ageOf(path: string): Promise<number> {
  return Date.now() - ((await stat(path).catch(() => null))?.mtimeMs ?? 0);
}
