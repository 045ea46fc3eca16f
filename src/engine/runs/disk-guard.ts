import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Postpone, SandboxProvider } from '../../adapters/sandboxes/index.js';
import { PullwrightError } from '../../contract/index.js';
import type { SettingValues } from '../../domain/settings/index.js';
import { forEachWritten, type Room, roomAt, trimToFit } from './disk-usage.js';
import type { RunContext } from './types.js';

const MB = 2 ** 20;
const POLL_MS = 100;
/** While the runs' files are counted, the disk goes on filling. */
const FIRST_COUNT_MS = 200;
/** Time for another process to stop a run of its own, before ours are stopped for what they did not write. */
const GRACE_MS = 3000;
const DEFAULT_FLOOR: Room = { bytes: 32 * MB, files: 10_000 };
const MAX_NAMED_PATHS = 5;

type Limits = Pick<SettingValues, 'min_free_disk_mb' | 'saved_work_limit_mb'>;

interface Watched {
  since: number;
  limits: Limits;
  /** All that its sandboxes can write to. */
  folders: Set<string>;
  abort: AbortController;
  /** Set when it is stopped. */
  verdict?: { isCause: boolean };
}

/** Half of what a task needs to start, so that the database and the saving of work still have room. */
function floorOf(total: Room, { min_free_disk_mb }: Limits): Room {
  return {
    bytes: Math.min((min_free_disk_mb * MB) / 2 || DEFAULT_FLOOR.bytes, total.bytes / 4),
    files: Math.min(DEFAULT_FLOOR.files, total.files / 10),
  };
}

/** What a disk of the run's is running out of, if any. */
function shortageOf({ folders, limits }: Watched): { unit: keyof Room; floor: number } | undefined {
  // A sweep may have removed the folder of a sandbox that is closed.
  for (const folder of [...folders].filter(existsSync)) {
    const { free, total } = roomAt(folder);
    const floor = floorOf(total, limits);
    const unit = (['bytes', 'files'] as const).find((each) => free[each] < floor[each]);
    if (unit) return { unit, floor: floor[unit] };
  }
  return undefined;
}

/** What it has written of that which is short, as a multiple of the floor. */
async function shareOf(run: Watched, until: number): Promise<number> {
  const shortage = shortageOf(run);
  if (!shortage) return 0;
  let written = 0;
  const count = (folder: string) =>
    forEachWritten(folder, { since: run.since, until }, ({ bytes }) => {
      written += shortage.unit === 'bytes' ? bytes : 1;
    });
  await Promise.all([...run.folders].map(count));
  return written / shortage.floor;
}

/** Stops runs before a disk is full: first the one that wrote most, and others only if that does not help. */
export class DiskGuard {
  private readonly runs = new Set<Watched>();
  private polling = false;

  constructor(private readonly onError: (error: unknown) => void) {}

  /**
   * Gives `work` a run and a provider whose sandboxes are watched. Throws `disk_full` for the run that used the room up,
   * and `disk_low` for one that must wait for room. `work` must leave the removal of its folders to `run.postpone`.
   */
  async watch<Run extends RunContext, Result>(
    run: Run,
    { provider, limits }: { provider: SandboxProvider; limits: Limits },
    work: (run: Run, provider: SandboxProvider) => Promise<Result>,
  ): Promise<Result> {
    const abort = new AbortController();
    const watched: Watched = { since: Date.now(), limits, folders: new Set([run.workspace.path]), abort };
    if (shortageOf(watched)) throw diskLow();
    const removals: (() => Promise<void>)[] = [];
    const postpone: Postpone = (remove) => void removals.push(remove);
    const removeFolders = async () => void (await Promise.all(removals.splice(0).map((remove) => remove())));
    this.runs.add(watched);
    void this.poll();
    try {
      const signal = AbortSignal.any([run.signal, abort.signal]);
      const outcome = work({ ...run, signal, postpone }, reportingFolders(provider, watched.folders));
      await outcome.catch(() => {});
      // On a small disk, a command can fill it and fail between two polls.
      if (shortageOf(watched)) await this.stopLargest(0, Number.POSITIVE_INFINITY);
      if (!watched.verdict) return await outcome;
      watched.folders = new Set([run.workspace.path]);
      await removeFolders();
      // A file that was deleted while open shows nowhere, until the end of its process gives the room back.
      if (watched.verdict.isCause || !shortageOf(watched)) throw await makeRoom(run, watched);
      throw diskLow();
    } finally {
      this.runs.delete(watched);
      await (run.postpone ? run.postpone(removeFolders) : removeFolders());
    }
  }

  private async poll(): Promise<void> {
    if (this.polling) return;
    this.polling = true;
    let shortSince: number | undefined;
    while (this.runs.size > 0) {
      await sleep(POLL_MS, undefined, { ref: false });
      try {
        shortSince = this.candidates().length > 0 ? (shortSince ?? Date.now()) : undefined;
        const shortForMs = Date.now() - (shortSince ?? 0);
        if (shortSince) await this.stopLargest(shortForMs, Date.now() + Math.max(FIRST_COUNT_MS, shortForMs));
      } catch (error) {
        this.onError(error);
      }
    }
    this.polling = false;
  }

  /** None while a stopped run is still giving its room back. */
  private candidates(): Watched[] {
    const runs = [...this.runs];
    return runs.some(({ verdict }) => verdict) ? [] : runs.filter(shortageOf);
  }

  private async stopLargest(shortForMs: number, countUntil: number): Promise<void> {
    const count = async (run: Watched) => ({ run, share: await shareOf(run, countUntil) });
    const [largest] = (await Promise.all(this.candidates().map(count))).sort((one, other) => other.share - one.share);
    if (!largest || (largest.share < 1 && shortForMs < GRACE_MS) || !this.candidates().includes(largest.run)) return;
    largest.run.verdict = { isCause: largest.share >= 1 };
    largest.run.abort.abort();
  }
}

function reportingFolders(provider: SandboxProvider, folders: Set<string>): SandboxProvider {
  return {
    ...provider,
    async start(spec) {
      const sandbox = await provider.start(spec);
      folders.add(spec.home).add(sandbox.folder);
      return sandbox;
    },
  };
}

const diskLow = () =>
  new PullwrightError('disk_low', 'The disk is nearly full, so the task waits with its files; free some of it');

async function makeRoom(run: RunContext, { since, limits }: Watched): Promise<PullwrightError> {
  const { path } = run.workspace;
  const floor = floorOf(roomAt(path).total, limits);
  const reserve = { bytes: 2 * floor.bytes, files: 2 * floor.files };
  const deleted = await trimToFit(path, { since, reserve, maxFileBytes: limits.saved_work_limit_mb * MB });
  const paths = deleted.slice(0, MAX_NAMED_PATHS);
  const more = deleted.length > paths.length ? ` and ${deleted.length - paths.length} more` : '';
  const kept = `Its files are kept${paths.length > 0 ? `, except ${paths.join(', ')}${more}, which did not fit` : ''}`;
  const message = `The run was stopped, since it was filling the disk. ${kept}`;
  await run.record('disk.full', { deleted: deleted.length, paths, message });
  return new PullwrightError('disk_full', `${message}; free some room or have it write less, then retry the task.`);
}
