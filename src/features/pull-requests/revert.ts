import { PullwrightError } from '../../contract/index.js';
import type { Arrangement, Change, Checkout, JobContext } from '../../engine/pipeline/index.js';
import { cut, paragraphs, plainLine } from '../../platform/markdown/index.js';
import { deliverChange } from './deliver.js';
import type { RevertOrder } from './input.js';
import type { PullJobParts } from './parts.js';
import { findPlace } from './place.js';

export const shortCommit = (commit: string) => commit.slice(0, 10);

export async function assignRevert(parts: PullJobParts, context: JobContext, order: RevertOrder): Promise<Change> {
  const { task, mirror } = context;
  const { branch, baseBranch, remote } = await findPlace(context, { pushes: true });
  await parts.orders.spend(order, { taskId: task.id, repositoryId: task.repositoryId, branch });
  const head = await mirror.fetchBranch(branch, remote);
  const subject = head && (await mirror.log(order.commit, 1).catch(() => []))[0]?.message.split('\n', 1)[0];
  return {
    baseBranch,
    target: { kind: 'existing_branch', branch, remote, fixedHead: true },
    arrange: (checkout) => undo(checkout, order),
    request: () => Promise.reject(new PullwrightError('internal', 'A revert never runs an agent.')),
    commitMessage: () =>
      paragraphs(
        `Revert "${plainLine(subject || order.commit, 90)}"`,
        `This reverts commit ${order.commit}${order.from ? `, and those before it back to ${order.from}` : ''}.`,
      ),
    deliver: (finished) => deliverChange(parts, context, finished),
  };
}

async function undo({ workspace }: Checkout, { branch, head, commit, from }: RevertOrder): Promise<Arrangement> {
  const refusal = (reason: string) => new PullwrightError('conflict', `Nothing was reverted, because ${reason}.`);
  if (workspace.base !== head) {
    throw refusal(`${branch} has moved from ${shortCommit(head)}; look at what is new, and ask again`);
  }
  const onBranch = (await workspace.mergeBase(commit, head).catch(() => null)) === commit;
  let parent = commit;
  do {
    const [chosen] = onBranch ? await workspace.log(parent, 1) : [];
    const [first, second] = chosen?.parents ?? [];
    if (!first) throw refusal(`${shortCommit(parent)} is no longer on ${branch}; choose a commit that is`);
    // A retry that only proved a person's push has that as its commit.
    if (!(await workspace.isOwnCommit(parent)))
      throw refusal(`${shortCommit(parent)} is not by Pullwright; undo it with \`git revert\``);
    if (second)
      throw refusal("undoing a merge would make the branch take back the base's changes; ask for a follow-up instead");
    parent = first;
  } while (from && parent !== from);
  const { tree, conflicts } = await workspace.merge({ ours: head, theirs: parent, base: commit });
  if (conflicts.length > 0) {
    const paths = cut(conflicts.join(', '), 500);
    throw refusal(`later commits changed the same lines of ${paths}; revert those first, or ask for a follow-up`);
  }
  await workspace.restore(tree);
  return { needsAgent: false };
}
