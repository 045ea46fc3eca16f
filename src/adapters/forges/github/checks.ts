import { downloadJobLog } from '../rest/download.js';
import type { Scope } from '../rest/scope.js';
import type { Check, PullRequests } from '../types.js';

interface Status {
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
}

interface CheckRun {
  id: number;
  name: string;
  conclusion: string | null;
  html_url: string | null;
  app: { slug?: string } | null;
  output: { title: string | null; summary: string | null };
}

/** Whatever else a check ends as is not a pass. */
const STATES: Record<string, Check['state']> = {
  pending: 'pending',
  action_required: 'pending',
  success: 'success',
  neutral: 'skipped',
  skipped: 'skipped',
  cancelled: 'cancelled',
  stale: 'cancelled',
};

export function githubChecks(scope: Scope): Pick<PullRequests, 'checks' | 'checkLog'> {
  return {
    async checks(ref) {
      const statuses = await scope.list<Status>('/commits/{ref}/status', { ref }, 'statuses');
      const runs = await scope.list<CheckRun>('/commits/{ref}/check-runs', { ref, filter: 'latest' }, 'check_runs');
      return [
        ...statuses.map(({ context, state, description, target_url }) => ({
          name: context,
          state: STATES[state] ?? 'failure',
          description: description ?? '',
          url: target_url,
          logReference: null,
        })),
        ...runs.map(({ id, name, conclusion, html_url, app, output }) => ({
          name,
          state: STATES[conclusion ?? 'pending'] ?? 'failure',
          description: [output.title, output.summary].filter(Boolean).join('\n'),
          url: html_url,
          // An Actions job has the id of its check run.
          logReference: app?.slug === 'github-actions' ? String(id) : null,
        })),
      ];
    },
    checkLog: async ({ logReference }, maxBytes) =>
      logReference ? downloadJobLog(scope, Number(logReference), maxBytes) : null,
  };
}
