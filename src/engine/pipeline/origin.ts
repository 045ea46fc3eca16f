import { messageOf } from '../../contract/index.js';
import { matchesPaths } from '../../domain/repo-config/index.js';
import type { Execution } from './execution.js';

/** Gives the sandboxes' clones the base, the default branch, the task's own branch and the tags. */
export async function describeOrigin(
  execution: Pick<Execution, 'context' | 'assignment' | 'workflow' | 'baseCommit' | 'work'>,
) {
  const { context, assignment, workflow, baseCommit, work } = execution;
  const { mirror } = context;
  const { branch, branchExists, parent } = work.progress;
  const noticed = new Set<string>();
  const notice = async (message: string) => {
    if (noticed.has(message)) return;
    noticed.add(message);
    await context.record('workspace.notice', { message });
  };
  const branches = new Map(branchExists ? [[branch, parent]] : []).set(assignment.baseBranch, baseCommit);
  let defaultBranch: string | null = null;
  // Most work needs neither, so one broken tag must not stop every task.
  try {
    const name = await mirror.listedDefaultBranch();
    const head = name && (branches.get(name) ?? (await mirror.fetchBase(name)));
    if (name && head) {
      branches.set(name, head);
      defaultBranch = name;
    }
    await mirror.fetchTags();
  } catch (error) {
    await notice(`The clone may lack tags or the default branch. ${messageOf(error)}`);
  }
  const wantsLfs = workflow.lfs.length > 0 ? matchesPaths(workflow.lfs) : null;
  work.workspace.setOrigin({ branches, defaultBranch, wantsLfs, notice });
}
