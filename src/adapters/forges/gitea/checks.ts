import { downloadJobLog, downloadLog, finalAddress } from '../rest/download.js';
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

interface Run {
  id: number;
  /** Only on Forgejo. */
  index_in_repo?: number;
}

const STATES: Record<string, Check['state']> = { pending: 'pending', success: 'success', skipped: 'skipped' };
const JOB_PAGE = /\/actions\/runs\/(\d+)\/jobs\/(\d+)(?=(?:\/attempt\/\d+)?$)/;

export function giteaChecks(scope: Scope): Pick<PullRequests, 'checks' | 'checkLog'> {
  /** A status links to its job's page, whose numbers are not the ids that the API takes. */
  async function jobAt(commit: string, page: string) {
    const [, runIndex, jobIndex] = (JOB_PAGE.exec(page) ?? []).map(Number);
    const runs = await scope.list<Run>('/actions/runs', { head_sha: commit }, 'workflow_runs');
    const ofForgejo = runs.find((run) => run.index_in_repo === runIndex);
    // Forgejo, from 16, answers with a bare array that is not paged, in the order by which its pages count.
    if (ofForgejo)
      return (await scope.get<{ id: number }[]>('/actions/runs/{id}/jobs', { id: ofForgejo.id }))[jobIndex ?? 0];
    for (const { id } of runs) {
      const jobs = await scope.list<{ id: number; html_url: string }>('/actions/runs/{id}/jobs', { id }, 'jobs');
      const job = jobs.find(({ html_url }) => html_url.endsWith(page));
      if (job) return job;
    }
    return null;
  }

  /** Forgejo keeps a log for each attempt, and sends a job's page on to that of the latest. */
  async function logOfPage(address: string, maxBytes: number): Promise<string | null> {
    const log = await downloadLog(scope, `${address}/logs`, maxBytes);
    if (log !== null) return log;
    const attempt = /\/attempt\/\d+$/.exec((await finalAddress(scope, address)) ?? '')?.[0];
    return attempt ? downloadLog(scope, `${address}${attempt}/logs`, maxBytes) : null;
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
      const log = job && (await downloadJobLog(scope, job.id, maxBytes));
      return log ?? logOfPage(`${scope.webUrl}/${scope.name}${page}`, maxBytes);
    },
  };
}
