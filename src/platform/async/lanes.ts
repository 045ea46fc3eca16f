/** Background work by key: never two runs of one key at once, and a slow key delays no other. */
export class Lanes {
  private readonly running = new Map<string, Promise<void>>();

  constructor(private readonly onError: (error: unknown, key: string) => void) {}

  /** Starts the work, unless that key is busy. Resolves when the key's run ends, and never rejects. */
  run(key: string, work: () => Promise<void>): Promise<void> {
    const run =
      this.running.get(key) ??
      work()
        .catch((error) => this.onError(error, key))
        .finally(() => this.running.delete(key));
    this.running.set(key, run);
    return run;
  }

  async idle(): Promise<void> {
    while (this.running.size > 0) await Promise.all(this.running.values());
  }
}
