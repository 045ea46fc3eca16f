import type { Scope } from '../rest/scope.js';
import type { WireLabel, WireUser } from '../rest/wire.js';

export interface TimelineEntry {
  id: number;
  type: string;
  body: string;
  user: WireUser;
  label: WireLabel | null;
  assignee: WireUser;
  removed_assignee: boolean;
  created_at: string;
  updated_at: string;
}

/** It has no Link header, and hidden entries leave pages short, so only an empty page is the end. */
export async function timeline(scope: Scope, number: number): Promise<TimelineEntry[]> {
  const entries: TimelineEntry[] = [];
  for (let page = 1; ; page++) {
    const found = await scope.get<TimelineEntry[] | null>('/issues/{number}/timeline', { number, page, limit: 50 });
    if (!found?.length) return entries;
    entries.push(...found);
  }
}
