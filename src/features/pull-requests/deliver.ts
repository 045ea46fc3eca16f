import { isReady, PullwrightError } from '../../contract/index.js';
import type { Delivery, JobContext } from '../../engine/pipeline/index.js';
import { publicView } from '../../engine/reports/index.js';
import { openedPull, type Task } from '../../engine/tasks/index.js';
import { updatedDescription } from './description.js';
import { earlierTasks } from './history.js';
import type { PullJobParts } from './parts.js';
import { currentPull } from './place.js';
import { wholeChange } from './verdict.js';

/** After a push, brings the description and the draft state of a pull request of ours up to date. */
export async function deliverChange(parts: PullJobParts, context: JobContext, task: Task): Promise<Delivery> {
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
  if (!origin || origin.itemKind === 'goal' || pull.state !== 'open') return delivery;
  const history = [...earlier, task].map((each) => publicView(each, parts.redactor));
  const { headBranch, baseBranch, title } = pull;
  await context.forge.pullRequests?.ensure({
    headBranch,
    baseBranch,
    title,
    body: updatedDescription(pull.body, history, context.forge.pullRequests?.maxBodyLength ?? 0),
    // One that was ready and is a draft was made so by a person.
    draft: !isReady(wholeChange(history)) || (pull.draft && isReady(wholeChange(earlier))),
  });
  return delivery;
}
