import type { Git } from '../../adapters/git/index.js';
import { isTerminal, PullwrightError, type Repository } from '../../contract/index.js';
import type { FeatureHandlers } from '../../domain/access/index.js';
import { readWorkflow } from '../../domain/repo-config/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { detectAt, isAccepted, latestTrial, setAccepted, workflowFileOf } from '../../engine/detect/index.js';
import { visibleRepository } from '../../engine/intake/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { TRIAL_JOB, trialTask } from './job.js';

export function checkHandlers({ db, repos, git, tasks }: { db: Database; repos: Repos; git: Git; tasks: Tasks }) {
  async function readChecks(repository: Repository) {
    const mirror = git.mirror(repository.id, repos.forge(repository).remote);
    const branch = await mirror.defaultBranch();
    const commit = await mirror.fetchBase(branch);
    if (!commit) throw new PullwrightError('unknown_branch', `The repository has no branch "${branch}"; push it.`);
    const workflow = await readWorkflow((path, maxBytes) => mirror.readFile(commit, path, maxBytes));
    if (workflow.listsValidation) return { branch, listed: workflow.validation, proposal: null };
    return { branch, listed: null, proposal: (await detectAt(mirror, commit, workflow)).proposal };
  }

  async function proposalFor(repository: Repository) {
    const { proposal } = await readChecks(repository);
    if (proposal) return proposal;
    throw new PullwrightError('conflict', 'The repository lists its own checks; change them in .propr/workflow.yml.');
  }

  const lastTrialTask = async ({ id }: Repository) =>
    (await tasks.list({ repositoryIds: [id], jobType: TRIAL_JOB, limit: 1 }))[0];

  return {
    async getRepositoryChecks(input, caller) {
      const repository = await visibleRepository(repos, caller, input.repository);
      const checks = await readChecks(repository);
      const { proposal } = checks;
      // The task is read first: once it has ended, its result is there.
      const task = await lastTrialTask(repository);
      const trial = proposal && (await latestTrial(db, repository.id, proposal.digest));
      return {
        ...checks,
        accepted: proposal !== null && (await isAccepted(db, repository.id, proposal.digest)),
        trial,
        trialTask: task ? { id: task.id, isUnderWay: !isTerminal(task.state), error: task.error } : null,
        workflowFile: proposal && (await workflowFileOf(proposal, trial)).text,
      };
    },

    async tryRepositoryChecks(input, caller) {
      const repository = await visibleRepository(repos, caller, input.repository);
      await proposalFor(repository);
      const last = await lastTrialTask(repository);
      if (last && !isTerminal(last.state)) return { taskId: last.id };
      // Two requests at once follow the same task, and so make one.
      const idempotencyKey = `trial:${repository.id}:${last?.id ?? ''}`;
      const { task } = await tasks.create(
        trialTask({
          repository,
          agent: null,
          model: null,
          baseBranch: null,
          idempotencyKey,
          requestedBy: caller.login,
          replacesWorkflow: false,
        }),
      );
      return { taskId: task.id };
    },

    async acceptRepositoryChecks({ digest, ...input }, caller) {
      const repository = await visibleRepository(repos, caller, input.repository);
      if ((await proposalFor(repository)).digest !== digest) {
        throw new PullwrightError('conflict', 'The commands have changed since you read them; read them again.');
      }
      await setAccepted(db, repository.id, digest);
      return {};
    },

    async withdrawRepositoryChecks({ repository }, caller) {
      await setAccepted(db, (await visibleRepository(repos, caller, repository)).id, null);
      return {};
    },
  } satisfies FeatureHandlers;
}
