import type { Issue, LabelEvent, Tracker } from '../../adapters/trackers/index.js';
import { readWorkflow } from '../../domain/repo-config/index.js';
import type { Remark } from '../../engine/conversation/index.js';
import { commentPost, sameLabel, toRemark } from '../../engine/intake/index.js';
import { STATUS_CONTEXT } from '../../engine/reports/index.js';
import { failed, type Passed, refused } from './report.js';
import { fileOf, LABEL, NOTE, TITLE, WORKFLOW } from './script.js';
import type { Scratch } from './types.js';
import { deliver, eventually } from './waiting.js';

const OWN_STATUS = 'pullwright/doctor';

export interface OpenedIssue {
  tracker: Tracker;
  issue: Issue;
}

export interface LabelledIssue extends OpenedIssue {
  event: LabelEvent;
}

export interface OpenedPull {
  number: number;
  branch: string;
  commit: string;
}

export async function checkAccess({ forge, pullRequests, repository }: Scratch): Promise<Passed<true>> {
  const { login } = await pullRequests.self();
  // The warnings are guesses at permissions, which the next steps try.
  const problems = (await forge.diagnose()).filter(({ status }) => status === 'problem');
  if (problems.length > 0)
    throw failed(problems.flatMap(({ detail, remedy }) => [detail, remedy ?? []].flat()).join(' '));
  return { detail: `Reached ${repository.name} as ${login}.`, value: true };
}

export async function openIssue({ id, tracker, repository }: Scratch): Promise<Passed<OpenedIssue>> {
  if (!tracker) throw failed(`${repository.name} has no issue tracker; add the repository with one.`);
  const issue = await tracker.ensureIssue(`doctor-${id}`, { title: TITLE, body: NOTE, labels: [] }, Date.now());
  return { detail: `Opened ${issue.url}`, value: { tracker, issue } };
}

/** Makes the reads by which a poll finds a label and decides whether it counts. */
export async function applyLabel(scratch: Scratch, { tracker, issue }: OpenedIssue): Promise<Passed<LabelledIssue>> {
  await tracker.ensureLabel(LABEL, { color: 'ededed', description: "Pullwright's self-test" });
  await tracker.changeLabels(issue.key, { add: [LABEL], remove: [] });
  await eventually(scratch, 'The labelled issue is not listed, so a poll would miss it.', async () =>
    (await tracker.labelledIssues(LABEL)).find(({ key }) => key === issue.key),
  );
  const event = await eventually(scratch, "The issue's history does not say who labelled it.", async () =>
    (await tracker.labelEvents(issue.key)).findLast(({ label, added }) => added && sameLabel(label, LABEL)),
  );
  // Only that the forge answers matters: an App has no access of its own.
  if (event.actor) await tracker.canWrite(event.actor);
  await tracker.editedByOutsiderSince(issue, event.at);
  return { detail: `Applied ${LABEL}, found it, and read who applied it.`, value: { tracker, issue, event } };
}

export async function comment({ id }: Scratch, { tracker, issue }: OpenedIssue): Promise<Passed<true>> {
  const posted = await tracker.ensureComment(issue.key, `doctor-${id}`, 'Trying a comment.');
  await tracker.ensureComment(issue.key, `doctor-${id}`, NOTE, posted.id);
  await tracker.react(issue.key, posted, 'eyes');
  return { detail: 'Posted a comment, edited it and reacted to it.', value: true };
}

/** Gives the commit of the base branch. */
export async function pushBase({ id, mirror, baseBranch: branch }: Scratch): Promise<Passed<string>> {
  const defaultBranch = await mirror.defaultBranch();
  const head = await mirror.fetchBranch(defaultBranch);
  if (!head) throw failed(`${defaultBranch} has no commit; make a first one.`);
  // The forge may refuse a commit without a sign-off, so that one setting is kept.
  const { signOff } = await readWorkflow((path, maxBytes) => mirror.readFile(head, path, maxBytes));
  const taskId = `doctor-${id}`;
  const workspace = await mirror.checkout({ taskId, commit: head, branch });
  try {
    const files = new Map([['.propr/workflow.yml', `${WORKFLOW}sign_off: ${signOff}\n`]]);
    const tree = await workspace.overlay(head, head, [], files);
    const commit = await workspace.commit({ tree, parents: [head], message: `chore: ${TITLE}`, signOff });
    await workspace.push({ commit, branch, expectedHead: null });
    return { detail: `Fetched ${defaultBranch}, and pushed ${branch}.`, value: commit };
  } finally {
    await workspace.release();
    await mirror.unpin(taskId);
  }
}

export async function setStatus({ pullRequests }: Scratch, commit: string): Promise<Passed<true>> {
  await pullRequests.setCommitStatus(commit, { context: OWN_STATUS, state: 'success', description: TITLE });
  return { detail: `Set the commit status ${OWN_STATUS}.`, value: true };
}

/** Gives the comment as the forge hands it back. Its marker keeps a running service from acting on it. */
export async function commentOnLine(scratch: Scratch, { number, commit }: OpenedPull): Promise<Passed<Remark>> {
  const { id, pullRequests } = scratch;
  const wanted = { path: fileOf(id), line: 1, body: 'Add a second line.' };
  await pullRequests.ensureReview(number, `doctor-${id}`, { commit, body: NOTE, comments: [wanted] });
  const found = await eventually(scratch, 'The comment is not shown on its line.', async () =>
    (await pullRequests.reviews(number))
      .flatMap(({ comments }) => comments)
      .find(({ path, lines }) => path === wanted.path && lines?.last === wanted.line),
  );
  const { path, lines, side, diffHunk } = found;
  const remark = toRemark({ ...commentPost(found), body: wanted.body, place: { path, lines, side, diffHunk } });
  return { detail: `Commented on line 1 of ${path}, and read it back.`, value: remark };
}

/** Where statuses can be set, one of ours must be among the checks. */
export async function readChecks(scratch: Scratch, commit: string, hasStatus: boolean): Promise<Passed<true>> {
  const checks = await eventually(scratch, "Pullwright's status is not among the commit's checks.", async () => {
    await deliver(scratch);
    const found = await scratch.pullRequests.checks(commit);
    const unreadable = found.find(({ state }) => state === 'unreadable');
    if (unreadable) throw refused(unreadable.description);
    return !hasStatus || found.some(({ name }) => name === STATUS_CONTEXT || name === OWN_STATUS) ? found : undefined;
  });
  const listed = checks.map(({ name, state }) => `${name} (${state})`).join(', ');
  return { detail: `Read the checks of ${commit.slice(0, 10)}: ${listed || 'none'}.`, value: true };
}
