import { z } from 'zod';
import type { Issue, User } from '../../trackers/index.js';
import { unreachable } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import { toUser } from '../rest/wire.js';
import { type TimelineEntry, timeline } from './timeline.js';

const historySchema = z.object({ results: z.array(z.object({ name: z.string() })).nullable() });

/**
 * When the body was edited. Gitea's API has no such record; its web page has, but takes no token. Null where that is
 * closed to visitors or has a form that we do not know.
 */
async function bodyEditTimes(scope: Scope, number: number): Promise<number[] | null> {
  const { http, wording, timeoutMs } = scope.api.options;
  const url = `${scope.webUrl}/${scope.name}/issues/${number}/content-history/list?comment_id=0`;
  const response = await http(url, { signal: AbortSignal.timeout(timeoutMs) }).catch((error) => {
    throw unreachable(wording, scope.webUrl, error);
  });
  const history = historySchema.safeParse(await response.json().catch(() => null));
  if (response.status >= 500 || response.status === 429) throw unreachable(wording, scope.webUrl, response.status);
  if (!history.success) return null;
  const versions = history.data.results ?? [];
  const times = versions.map(({ name }) => Date.parse(/<relative-time[^>]* datetime="([^"]+)"/.exec(name)?.[1] ?? ''));
  // The oldest is the text as it was first written.
  return times.some(Number.isNaN) ? null : times.sort((one, other) => one - other).slice(1);
}

/** Only its author and writers can edit an issue, so only an outsider's own issue is ever in doubt. */
export async function editedByOutsiderSince(
  scope: Scope,
  canWrite: (user: User) => Promise<boolean>,
  issue: Issue,
  since: number,
): Promise<boolean> {
  if (issue.author && (await canWrite(issue.author))) return false;
  const recent = (await timeline(scope, Number(issue.key))).filter((entry) => Date.parse(entry.created_at) >= since);
  const byAuthor = (entry: TimelineEntry) => toUser(entry.user)?.id === issue.author?.id;
  if (recent.some((entry) => entry.type === 'change_title' && byAuthor(entry))) return true;
  const edits = await bodyEditTimes(scope, Number(issue.key));
  if (edits) return edits.some((time) => time >= since);

  // All that is left is the time of the last change. It must be a writer's, since anything an outsider does could
  // cover an edit.
  for (const user of new Map(recent.map((entry) => [entry.user?.id, toUser(entry.user)])).values()) {
    if (!user || !(await canWrite(user))) return true;
  }
  return issue.updatedAt > Math.max(since, ...recent.map((entry) => Date.parse(entry.updated_at)));
}
