import { remarksText } from '../../engine/conversation/index.js';
import type { Arrangement, Change, Checkout, JobContext } from '../../engine/pipeline/index.js';
import { paragraphs, plainLine } from '../../platform/markdown/index.js';
import { background } from './background.js';
import { deliverChange } from './deliver.js';
import { remarksOf } from './input.js';
import type { PullJobParts } from './parts.js';
import { findPlace } from './place.js';

export async function assignMerge(
  parts: PullJobParts,
  context: JobContext,
  { onlyConflicts }: { onlyConflicts: boolean },
): Promise<Change> {
  const place = await findPlace(context, { pushes: true });
  const { branch, baseBranch, remote } = place;
  return {
    baseBranch,
    target: { kind: 'existing_branch', branch, remote },
    arrange: (checkout) => mergeBase(context, checkout, onlyConflicts),
    request: async ({ conflicts, baseCommit, ...asking }) =>
      paragraphs(
        `The branch ${baseBranch} (${baseCommit}) is being merged into ${branch}. The merge is in the workspace, with conflicts in:`,
        conflicts.map((path) => `- ${path}`).join('\n'),
        `Resolve each so that the intent of both sides is kept, and leave no marker. "ours" is ${branch} and "theirs" is ${baseBranch}. ` +
          'A listed file with no markers is binary, or was deleted or renamed on one side: decide what should stay. ' +
          'Change other files only where the merged code needs it.',
        await remarksText(remarksOf(context.task)),
        await background(parts, context, place, asking),
      ),
    commitMessage: () => plainLine(`Merge branch '${baseBranch}' into ${branch}`, 200),
    deliver: (task) => deliverChange(parts, context, task),
  };
}

async function mergeBase(
  { record }: JobContext,
  { workspace, baseCommit }: Checkout,
  onlyConflicts: boolean,
): Promise<Arrangement> {
  if ((await workspace.mergeBase(workspace.base, baseCommit)) === baseCommit) return { needsAgent: false };
  const { tree, conflicts } = await workspace.merge({ ours: workspace.base, theirs: baseCommit });
  const needsAgent = conflicts.length > 0;
  await record(needsAgent ? 'merge.conflicts' : 'merge.clean', {
    paths: conflicts.slice(0, 100),
    message: needsAgent ? `The base conflicts in ${conflicts.length} of the files` : 'The base merges cleanly',
  });
  if (onlyConflicts && !needsAgent) return { needsAgent };
  await workspace.restore(tree);
  return { needsAgent, mergeParent: baseCommit, conflicts };
}
