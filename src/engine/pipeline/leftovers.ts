import type { Settings } from '../../domain/settings/index.js';
import { roomAt } from '../runs/index.js';

/** With this much to spare, a few copies of a project's dependencies do no harm. */
const AMPLE_FREE_BYTES = 10 * 2 ** 30;
const MAX_POSTPONED = 12;

/** Folders that sandboxes have left. Removing them slows the checks, so it waits for the push where the disk allows. */
export class Leftovers {
  private readonly removals: (() => Promise<void>)[] = [];

  constructor(private readonly parts: { dataDir: string; settings: Settings }) {}

  /** `remove` must not reject. */
  readonly add = (remove: () => Promise<void>): void => void this.removals.push(remove);

  /** Told before anything is removed, for whoever still counts on one of the folders. */
  onRemove = (): void => {};

  async hasAmpleRoom(): Promise<boolean> {
    const { free } = roomAt(this.parts.dataDir);
    return free.bytes - (await this.parts.settings.read()).min_free_disk_mb * 2 ** 20 >= AMPLE_FREE_BYTES;
  }

  /** Before another sandbox starts. */
  async makeRoom(): Promise<void> {
    if (this.removals.length > MAX_POSTPONED || !(await this.hasAmpleRoom())) await this.remove();
  }

  async remove(): Promise<void> {
    this.onRemove();
    await Promise.all(this.removals.splice(0).map((remove) => remove()));
  }
}
