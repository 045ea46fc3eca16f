import { downloadJobLog, downloadLog } from '../rest/download.js';
import { tolerate } from '../rest/failures.js';
import type { Scope } from '../rest/scope.js';
import type { Check, PullRequests } from '../types.js';

interface Status {
  id: number;
  context: string;
  status: string;
  description: string;
  target_url: string;
}

const STATES: Record<string, Check['state']> = { pending: 'pending', success: 'success', skipped: 'skipped' };
const JOB_PAGE = /\/actions\/runs\/\d+\/jobs\/\d+$/;

export function giteaChecks(scope: Scope): Pick<PullRequests, 'checks' | 'checkLog'> {
  /** A status links to its job's page, whose numbers are not the ids that the API takes. */
  async function jobAt(commit: string, page: string) {
    const runs = await scope.list<{ id: number }>('/actions/runs', { head_sha: commit }, 'workflow_runs');
    for (const { id } of runs) {
      const jobs = await scope.list<{ id: number; html_url: string }>('/actions/runs/{id}/jobs', { id }, 'jobs');
      const job = jobs.find(({ html_url }) => html_url.endsWith(page));
      if (job) return job;
    }
    return null;
  }

  return {
    async checks(commit) {
      const all = await scope.list<Status>('/commits/{commit}/statuses', { commit });
      const latest = new Map(all.sort((one, other) => one.id - other.id).map((each) => [each.context, each]));
      return [...latest.values()].map(({ context, status, description, target_url }) => {
        const page = JOB_PAGE.exec(target_url)?.[0];
        return {
          name: context,
          state: STATES[status] ?? 'failure',
          description,
          // Gitea's own Actions give only a path.
          url: target_url.startsWith('/') ? new URL(scope.webUrl).origin + target_url : target_url || null,
          logReference: page ? `${commit} ${page}` : null,
        };
      });
    },
    async checkLog({ logReference }, maxBytes) {
      const [commit, page] = logReference?.split(' ') ?? [];
      if (!commit || !page) return null;
      const job = await jobAt(commit, page).catch(tolerate(403, 404));
      // Only an owner may list the runs. The page's own download needs no login where the repository is public.
      if (job) return downloadJobLog(scope, job.id, maxBytes);
      return downloadLog(scope, `${scope.webUrl}/${scope.name}${page}/logs`, maxBytes);
    },
  };
}
