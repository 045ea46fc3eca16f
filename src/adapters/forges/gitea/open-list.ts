import type { Scope } from '../rest/scope.js';

/** What is deleted, or changes without a new `updated_at`, shows only in a whole listing. */
const WHOLE_LISTING_INTERVAL_MS = 15 * 60_000;
/** Gitea's times are whole seconds, and a write may commit a little after the time that it carries. */
const OVERLAP_MS = 3000;
const PAGE_SIZE = 50;

interface Thread {
  number: number;
  state: string;
  updated_at: string;
}

interface Listing {
  listedAt: number;
  /** When the last read began, by our clock. */
  readAt: number;
  /** Gitea's clock is at most this far behind ours, as the times of its changes show. */
  maxLagMs: number;
  open: Map<number, Thread>;
}

/**
 * Gitea has no conditional requests, so a poll would read every open issue and pull request each time. This keeps the
 * last listing, and reads only what has changed since.
 */
export class OpenLists {
  private readonly listings = new Map<string, Listing>();

  issues<Item extends Thread>(scope: Scope): Promise<Item[]> {
    const list = (filter: object) => scope.list<Item>('/issues', { type: 'issues', ...filter });
    return this.read(
      scope,
      'issues',
      () => list({ state: 'open' }),
      (since) => list({ state: 'all', since: new Date(since).toISOString() }),
    );
  }

  pulls<Item extends Thread>(scope: Scope): Promise<Item[]> {
    // This list has no `since`.
    async function changed(since: number): Promise<Item[]> {
      const items: Item[] = [];
      for (let page = 1; ; page++) {
        const found = await scope.get<Item[]>('/pulls', { state: 'all', sort: 'recentupdate', limit: PAGE_SIZE, page });
        items.push(...found);
        if (found.length === 0 || found.some((item) => timeOf(item) < since)) return items;
      }
    }
    return this.read(scope, 'pulls', () => scope.list<Item>('/pulls', { state: 'open' }), changed);
  }

  private read<Item extends Thread>(
    scope: Scope,
    name: string,
    whole: () => Promise<Item[]>,
    changed: (since: number) => Promise<Item[]>,
  ): Promise<Item[]> {
    return scope.withLock(`list ${name}`, async () => {
      const key = `${scope.name} ${name}`;
      const known = this.listings.get(key);
      // A listing of one page is as cheap as asking what has changed.
      const isUsable = known && known.open.size >= PAGE_SIZE && Date.now() - known.listedAt < WHOLE_LISTING_INTERVAL_MS;
      const listing = isUsable ? known : { listedAt: Date.now(), maxLagMs: Date.now(), open: new Map() };
      const readAt = Date.now();
      const items = await (isUsable ? changed(known.readAt - known.maxLagMs - OVERLAP_MS) : whole());
      for (const item of items) {
        if (item.state === 'open') listing.open.set(item.number, item);
        else listing.open.delete(item.number);
      }
      const maxLagMs = items.reduce((least, item) => Math.min(least, Date.now() - timeOf(item)), listing.maxLagMs);
      // An imported issue may be dated in the future.
      this.listings.set(key, { ...listing, readAt, maxLagMs: Math.max(0, maxLagMs) });
      return [...listing.open.values()] as Item[];
    });
  }
}

const timeOf = ({ updated_at }: Thread) => Date.parse(updated_at);
