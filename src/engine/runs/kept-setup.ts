import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import type { Sandbox } from '../../adapters/sandboxes/index.js';
import type { Mount } from '../../contract/index.js';
import { Archive, runOwnScript } from './archive.js';
import type { PackageCache } from './cache.js';
import type { RunFolder } from './run-folders.js';
import { keepNothing, type Reuse } from './setup-analysis.js';
import { removePaths } from './setup-listing.js';
import { StagedSetup } from './staged-setup.js';
import type { RunContext } from './types.js';

const ARCHIVE = '/opt/propr/setup.tar';
/** The agent's sandbox and that of the checks may each need their own. */
const MAX_KEPT = 4;
/** The host's toolchains and unpinned dependencies change without any file of the repository doing so. */
const MAX_AGE_MS = 7 * 86_400_000;
const LOCK_POLL_MS = 50;

const PACK = 'exec tar -C / -b 128 -cf - --no-recursion --null --verbatim-files-from -T -';
/** A file that this sandbox has of its own, such as an agent's settings, stays. */
const unpackInto = (root: string) => `tar -C ${root} -b 128 --skip-old-files -xpf ${ARCHIVE}`;
const STAGED = '.propr-staged';

/** What a setup left on an unmodified base, packed before any agent or check has started, and how to use it. */
export class KeptSetup {
  /** Null when none is kept under this key. */
  reuse: Reuse | null = null;
  private readonly archive: Archive;
  private readonly path: string;
  private unlock: (() => Promise<void>) | null = null;

  constructor(
    private readonly cache: PackageCache,
    key: string,
    private readonly folder: RunFolder,
  ) {
    this.path = join(cache.setups, key);
    this.archive = new Archive(`${this.path}.tar`, ARCHIVE, folder, cache.limitBytes);
  }

  /** Waits for a sandbox that is making it just now. Otherwise, with `mayMake`, others wait for this one until `release`. */
  async open(mayMake: boolean, signal: AbortSignal, onWait: () => void): Promise<Mount[]> {
    if (!(await this.read())) {
      if (mayMake) await this.tryLock();
      const isBeingMade = () => lockfile.check(this.path, { realpath: false }).catch(() => false);
      for (let polls = 0; !this.unlock && (await isBeingMade()); polls++) {
        if (polls === 0) onWait();
        signal.throwIfAborted();
        await sleep(LOCK_POLL_MS);
      }
    }
    const reuse = await this.read();
    const mounts = reuse && reuse.kind !== 'nothing' ? await this.archive.mounts() : [];
    if (reuse?.kind === 'nothing' || this.archive.isMounted) {
      this.reuse = reuse;
      await this.release();
    }
    return mounts;
  }

  async release(): Promise<void> {
    const { unlock } = this;
    this.unlock = null;
    await unlock?.().catch(() => {});
  }

  /** In the place of whatever an earlier run left at these paths. */
  async restore(sandbox: Sandbox, { replaces }: Reuse, { stagedSetup, workspace }: RunContext): Promise<void> {
    await removePaths(sandbox, replaces);
    const folders = { workspace: workspace.path, home: this.folder.home };
    // Where the host may not move the sandbox's files, tar adds what is missing.
    if (await stagedSetup?.moveInto(this.version, folders).catch(() => false)) return;
    await runOwnScript(sandbox, unpackInto('/'));
  }

  /** Unpacks it aside, for a later sandbox to `restore` from. */
  async stage(sandbox: Sandbox): Promise<StagedSetup | null> {
    if (!this.archive.isMounted) return null;
    await runOwnScript(sandbox, `mkdir ~/${STAGED} && ${unpackInto(`~/${STAGED}`)}`);
    return new StagedSetup(this.version, join(this.folder.home, STAGED));
  }

  private get version(): string {
    return JSON.stringify([this.path, this.reuse]);
  }

  /** Gives what was kept in the end. That nothing can be is kept too, so that no later sandbox waits for it. */
  async save(sandbox: Sandbox, { reuse, files }: { reuse: Reuse; files: string[] }): Promise<Reuse> {
    const names = files.map((path) => `${path.slice(1)}\0`).join('');
    const isTooLarge = files.length > 0 && (await this.archive.pack(sandbox, PACK, names)) === 'too_large';
    const kept = isTooLarge ? keepNothing('it is larger than PROPR_CACHE_LIMIT_MB').reuse : reuse;
    await this.write(kept);
    await this.dropOldest();
    return kept;
  }

  async giveUp(reason: string): Promise<void> {
    await this.write(keepNothing(reason).reuse);
  }

  private async read(): Promise<Reuse | null> {
    if ((await ageOf(`${this.path}.json`)) >= MAX_AGE_MS) return null;
    return readFile(`${this.path}.json`, 'utf8')
      .then((text) => JSON.parse(text) as Reuse)
      .catch(() => null);
  }

  private async write(reuse: Reuse): Promise<void> {
    const written = join(this.folder.path, 'reuse.json');
    await writeFile(written, JSON.stringify(reuse));
    await mkdir(this.cache.setups, { recursive: true, mode: 0o700 });
    await rename(written, `${this.path}.json`);
    if (reuse.kind === 'nothing') await rm(this.archive.path, { force: true });
  }

  /** A lock that is lost costs only a second install. */
  private async tryLock(): Promise<void> {
    await mkdir(this.cache.setups, { recursive: true, mode: 0o700 });
    this.unlock = await lockfile.lock(this.path, { realpath: false, onCompromised() {} }).catch(() => null);
  }

  private async dropOldest(): Promise<void> {
    const names = (await readdir(this.cache.setups)).filter((name) => /\.(json|tar)$/.test(name));
    const paths = new Set(names.map((name) => join(this.cache.setups, name.replace(/\.\w+$/, ''))));
    const ageOfPair = async (path: string) => Math.min(await ageOf(`${path}.json`), await ageOf(`${path}.tar`));
    const kept = await Promise.all([...paths].map(async (path) => ({ path, age: await ageOfPair(path) })));
    for (const { path } of kept.sort((one, other) => one.age - other.age).slice(MAX_KEPT)) {
      for (const ending of ['json', 'tar']) await rm(`${path}.${ending}`, { force: true });
    }
  }
}

async function ageOf(path: string): Promise<number> {
  return Date.now() - ((await stat(path).catch(() => null))?.mtimeMs ?? 0);
}
