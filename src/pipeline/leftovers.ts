/** Folders that sandboxes have left. Removing them can wait until the work is pushed, or the next sandbox starts. */
export class Leftovers {
  private readonly removals: (() => Promise<void>)[] = [];

  /** `remove` must not reject. */
  readonly add = (remove: () => Promise<void>): void => void this.removals.push(remove);

  async remove(): Promise<void> {
    await Promise.all(this.removals.splice(0).map((remove) => remove()));
  }
}
