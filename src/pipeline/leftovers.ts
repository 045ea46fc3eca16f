import { statfs } from 'node:fs/promises';

/** With this much to spare, a few copies of a project's dependencies do no harm. */
const AMPLE_FREE_BYTES = 10 * 2 ** 30;
const MAX_POSTPONED = 12;

/** Folders that sandboxes have left. Removing them slows the checks, so it waits for the push where the disk allows. */
export class Leftovers {
  private readonly removals: (() => Promise<void>)[] = [];

  constructor(private readonly dataDir: string) {}

  /** `remove` must not reject. */
  readonly add = (remove: () => Promise<void>): void => void this.removals.push(remove);

  /** Before another sandbox starts. `reservedMb` is what must stay free. */
  async makeRoom(reservedMb: number): Promise<void> {
    const { bavail, bsize } = await statfs(this.dataDir);
    const isAmple = bavail * bsize - reservedMb * 2 ** 20 >= AMPLE_FREE_BYTES;
    if (!isAmple || this.removals.length > MAX_POSTPONED) await this.remove();
  }

  async remove(): Promise<void> {
    await Promise.all(this.removals.splice(0).map((remove) => remove()));
  }
}
