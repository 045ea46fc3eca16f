import { downloadJobLog } from '../rest/download.js';
import { tolerate } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import type { Check, PullRequests } from '../types.js';
import { type CheckRun, checkRunsOf } from './check-runs.js';

interface Status {
  context: string;
  state: string;
  description: string | null;
  target_url: string | null;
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

const fromStatus = ({ context, state, description, target_url }: Status): Check => ({
  name: context,
  state: STATES[state] ?? 'failure',
  description: description ?? '',
  url: target_url,
  logReference: null,
});

const fromRun = ({ id, name, conclusion, html_url, app, output }: CheckRun): Check => ({
  name,
  state: STATES[conclusion ?? 'pending'] ?? 'failure',
  description: [output?.title, output?.summary].filter(Boolean).join('\n'),
  url: html_url,
  // An Actions job has the id of its check run.
  logReference: app?.slug === 'github-actions' ? String(id) : null,
});

export function githubChecks(scope: Scope): Pick<PullRequests, 'checks' | 'checkLog'> {
  const unreadable = (name: string, permission: string): Check => ({
    name,
    state: 'unreadable',
    description: `GitHub does not show the ${name}; give ${scope.api.options.wording.credentials} read access to ${permission}.`,
    url: null,
    logReference: null,
  });

  return {
    async checks(ref) {
      const statuses = await scope.list<Status>('/commits/{ref}/status', { ref }, 'statuses').catch(tolerate(403));
      const runs = await checkRunsOf(scope, ref);
      return [
        ...(statuses?.map(fromStatus) ?? [unreadable('commit statuses', 'Commit statuses')]),
        ...(runs?.map(fromRun) ?? [unreadable('check runs', 'Actions')]),
      ];
    },
    checkLog: async ({ logReference }, maxBytes) =>
      logReference ? downloadJobLog(scope, Number(logReference), maxBytes) : null,
  };
}
