import { PullwrightError } from '../../model/index.js';
import { type Checkout, type Delivery, type JobContext, testChanges } from '../../pipeline/index.js';
import type { Task } from '../../tasks/index.js';
import { earlierTasks, openedPull } from './history.js';
import type { PullJobParts } from './parts.js';
import { currentPull } from './place.js';
import { isReady, withVerdict } from './verdict.js';

/** After a push, brings the description and the draft state of a pull request of ours up to date. */
export async function deliverChange(
  parts: PullJobParts,
  context: JobContext,
  task: Task,
  { workspace, baseCommit }: Checkout,
): Promise<Delivery> {
  const pull = await currentPull(context);
  if (!pull) return {};
  const delivery = { pullRequest: { number: pull.number, url: pull.url } };
  if (task.commit === null) return delivery;
  if (pull.state === 'merged' && pull.headCommit !== task.commit) {
    const problem = `The pull request was merged before this change reached ${pull.headBranch}`;
    throw new PullwrightError('conflict', `${problem}; open a new pull request from that branch.`);
  }

  const earlier = await earlierTasks(parts.tasks, task);
  const origin = earlier.findLast(openedPull);
  if (origin?.jobType !== 'processGitHubIssue' || pull.state !== 'open') return delivery;
  // The description speaks for the whole pull request, so a test that an earlier commit deleted stays named.
  const fork = await workspace.mergeBase(baseCommit, task.commit);
  const { deleted: deletedTests } = await testChanges(workspace, fork ?? baseCommit, task.commit);
  const history = [...earlier, { ...task, proof: parts.redactor.redactDeep({ ...task.proof, deletedTests }) }];
  const { headBranch, baseBranch, title } = pull;
  await context.forge.pullRequests?.ensure({
    headBranch,
    baseBranch,
    title,
    body: withVerdict(pull.body, history, context.forge.tracker?.maxBodyLength ?? 0),
    // One that was ready and is a draft was made so by a person.
    draft: !isReady(history) || (pull.draft && isReady(earlier)),
  });
  return delivery;
}
