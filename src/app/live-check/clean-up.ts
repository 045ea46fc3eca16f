import { hasCode, isTerminal, messageOf } from '../../contract/index.js';
import { branchName } from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { OpenedIssue } from './forge-steps.js';
import { failed, type Passed } from './report.js';
import { TITLE } from './script.js';
import type { Scratch } from './types.js';
import { deliver } from './waiting.js';

/** A task that was stopped in its push has not recorded its branch. */
const branchOf = (task: Task) => task.branch ?? branchName(task);

/** Closes and deletes all that it can, and names what is left. */
export async function cleanUp(scratch: Scratch, opened: OpenedIssue | null): Promise<Passed<true>> {
  const { parts, repository, pullRequests, mirror, baseBranch } = scratch;
  const [done, left]: [string[], string[]] = [[], []];
  const attempt = (past: string, failure: string, act: () => Promise<void>) =>
    act().then(
      () => done.push(past),
      (error) => left.push(`${failure}: ${messageOf(error)}`),
    );

  // By base and title, which also finds the automatic replacement of one. Anyone may start other work on our base.
  const tasks = (await parts.tasks.list({ repositoryIds: [repository.id] })).filter(
    (task) => task.baseBranch === baseBranch && task.title === TITLE,
  );
  for (const { id } of tasks.filter(({ state }) => !isTerminal(state)))
    await parts.tasks.cancel(id, 'cancelled_by_user');

  const pulls = await openedPulls(scratch, tasks);
  for (const [number, url] of pulls) {
    const close = pullRequests.close?.bind(pullRequests, number);
    if (close) await attempt('closed the pull request', `${url} is still open`, close);
  }
  const closeIssue = opened?.tracker.closeIssue?.bind(opened.tracker, opened.issue.key);
  if (closeIssue) await attempt('closed the issue', `${opened?.issue.url} is still open`, closeIssue);

  const ours = new Set([...tasks.map(branchOf), baseBranch]);
  const existing = await mirror
    .branches()
    .catch((error) => (hasCode(error, 'git_unauthorized') && tasks.length === 0 ? [] : [...ours]));
  for (const branch of [...ours].filter((each) => existing.includes(each))) {
    await attempt(`deleted ${branch}`, `The branch ${branch} is left`, () => mirror.deleteBranch(branch));
  }

  await settle(scratch, tasks, [...pulls.keys()]);
  if (left.length > 0) throw failed(`${left.join(' ')} Remove what is left yourself.`);
  const detail = done.length > 0 ? `Cleaned up: ${done.join(', ')}.` : 'There was nothing to clean up.';
  const stillOpen = [opened && !closeIssue ? opened.issue.url : [], await stillOpenPulls(scratch, pulls)].flat();
  return { detail, value: true, ...(stillOpen.length > 0 && { remedy: `Close ${stillOpen.join(' and ')} yourself.` }) };
}

/** Addresses by number. The forge's list also has one whose task never heard the answer. */
async function openedPulls({ pullRequests, baseBranch }: Scratch, tasks: Task[]): Promise<Map<number, string>> {
  const listed = await pullRequests.listOpen().catch(() => []);
  const all = [
    ...tasks.flatMap((task) => task.pullRequest ?? []),
    ...listed.filter((pull) => pull.baseBranch === baseBranch && tasks.map(branchOf).includes(pull.headBranch)),
  ];
  return new Map(all.map(({ number, url }) => [number, url]));
}

/** Where an adapter cannot close one, the forge may have done so when its branch was deleted. */
async function stillOpenPulls({ pullRequests }: Scratch, pulls: Map<number, string>): Promise<string[]> {
  if (pullRequests.close) return [];
  const open: string[] = [];
  for (const [number, url] of pulls) {
    const pull = await pullRequests.get(number).catch(() => null);
    if (pull?.state !== 'closed') open.push(url);
  }
  return open;
}

/** Nothing of the test is to wait for a person, and no poll may ever see that it was closed. */
async function settle(scratch: Scratch, tasks: Task[], pullNumbers: number[]): Promise<void> {
  const { db, workItems, outbox } = scratch.parts;
  const ofPulls = await Promise.all(
    pullNumbers.map((number) => workItems.find(scratch.repository.id, 'pull_request', String(number))),
  );
  const ids = [...new Set([...ofPulls.flatMap((item) => item?.id ?? []), ...tasks.map((task) => task.workItemId)])];
  for (const id of ids) await workItems.requestReconcile(db, id);
  await deliver(scratch, ids);
  for (const id of ids) await workItems.dismiss(id);
  // The table has said why the forge refuses these; a notice for each would only repeat it.
  await outbox.dropFailing(tasks.map(({ id }) => id));
}
