import type { Issue } from '../../trackers/index.js';
import { markerOf } from './markers.js';
import type { Scope } from './scope.js';
import { toIssue, type WireIssue } from './wire.js';

const HOUR_MS = 3_600_000;

/** A `since` parameter. It changes once an hour, so that polls in between are the same, conditional, request. */
const hourBefore = (time: number) =>
  new Date(Math.max(0, Math.floor(time / HOUR_MS) * HOUR_MS - 1000)).toISOString().replace('.000', '');

export async function changedIssues(scope: Scope, since: number, filter: object = {}): Promise<Issue[]> {
  const issues = await scope.list<WireIssue>('/issues', { state: 'all', since: hourBefore(since), ...filter });
  return issues.filter(({ pull_request }) => !pull_request).map(toIssue);
}

/** Our issue with this marker, open or closed; `create` makes it where there is none. */
export function ensureIssue(scope: Scope, marker: string, firstTriedAt: number, create: () => Promise<WireIssue>) {
  return scope.withLock(`issue ${marker}`, async (): Promise<Issue> => {
    const self = await scope.self();
    // The hour's margin is for a forge whose clock is behind ours.
    const recent = await scope.list<WireIssue>('/issues', { state: 'all', since: hourBefore(firstTriedAt - HOUR_MS) });
    const earlier = recent.find(
      ({ body, user, pull_request }) => !pull_request && user?.id === self.id && markerOf(body) === marker,
    );
    return toIssue(earlier ?? (await create()));
  });
}
