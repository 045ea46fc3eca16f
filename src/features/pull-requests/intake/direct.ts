import { PullwrightError } from '../../../contract/index.js';
import { readInstruction, type Submission } from '../../../engine/intake/index.js';
import { type Task, tasksOfPull } from '../../../engine/tasks/index.js';
import { cut } from '../../../platform/markdown/index.js';
import { pullTask, type Subject, subjectOf } from '../input.js';
import { obstacleOn } from '../place.js';
import { shortCommit } from '../revert.js';
import { firstLine } from './plan.js';
import { usualRouting } from './routing.js';
import type { PullIntakeParts } from './watched.js';

const TITLE_LIMIT = 255;

export type FollowUp = Pick<
  Submission,
  'instruction' | 'agent' | 'model' | 'overrides' | 'requestedBy' | 'idempotencyKey'
>;

export interface Revert {
  /** The start of the commit that the branch must be at. */
  expectedHead?: string;
  requestedBy?: string;
}

export async function followUp(parts: PullIntakeParts, earlier: Task, request: FollowUp): Promise<Task> {
  const { tasks, accounts, redactor } = parts;
  const { agent, model, overrides, requestedBy } = request;
  const body = readInstruction(request.instruction);
  const { subject, pull, correlationId } = await placeOf(parts, earlier);
  const usual = async () =>
    usualRouting(parts, await parts.repos.get(earlier.repositoryId), {
      key: pull && { repository_id: earlier.repositoryId, number: pull.number },
      labels: pull?.labels ?? [],
      history: pull
        ? await tasksOfPull(tasks, earlier.repositoryId, pull.number)
        : (await tasks.list({ correlationId })).reverse(),
    });
  const routing =
    agent || model ? await accounts.route({ agent: agent || (await usual()).agent, model }) : await usual();
  const remark = { author: requestedBy ?? 'The owner', body, verbatim: true, at: Date.now(), url: null, uploads: [] };
  const title = cut(redactor.redact(firstLine(body) || 'Follow up'), TITLE_LIMIT);
  const task = { ...pullTask(subject, { kind: 'follow_up', remarks: [remark] }, parentOf(earlier)), title, ...routing };
  const idempotencyKey = request.idempotencyKey && `follow-up:${request.idempotencyKey}`;
  return (await tasks.create({ ...task, overrides, requestedBy, correlationId, idempotencyKey })).task;
}

export async function revert(
  parts: PullIntakeParts,
  earlier: Task,
  { expectedHead, requestedBy }: Revert,
): Promise<Task> {
  const { commit, repositoryId } = earlier;
  if (commit === null) {
    throw new PullwrightError(
      'conflict',
      `Task ${earlier.id} pushed no commit; name the task that pushed the one to undo.`,
    );
  }
  const { subject, forge, pull, correlationId } = await placeOf(parts, earlier);
  const { branch } = subject;
  // Asked of git: the forge's record of a pull request lags behind a push.
  const head = await parts.git.mirror(repositoryId, forge.remote).fetchBranch(branch, pull?.fork?.remote ?? undefined);
  if (!head) throw deleted(subject);
  if (expectedHead && !head.startsWith(expectedHead)) {
    const moved = `${branch} is at ${shortCommit(head)}, not at ${shortCommit(expectedHead)}`;
    throw new PullwrightError('conflict', `${moved}; look at what is new, and ask again.`);
  }
  // The change of a retry includes that of the attempts before it, and a goal's has a commit for each round.
  const mayHaveSeveral = earlier.workId !== earlier.id || earlier.itemKind === 'goal';
  const from = (mayHaveSeveral && earlier.baseCommit) || undefined;
  const order = await parts.orders.sign({ repositoryId, branch, head, commit, from });
  const task = {
    ...pullTask(subject, { kind: 'revert', order }, parentOf(earlier)),
    title: `Revert ${shortCommit(commit)}`,
  };
  return (await parts.tasks.create({ ...task, agent: null, model: null, requestedBy, correlationId })).task;
}

const parentOf = ({ itemKind, workItemId }: Task) => (itemKind === 'pull_request' ? undefined : workItemId);

const deleted = ({ branch }: Subject) =>
  new PullwrightError('unknown_branch', `The branch ${branch} was deleted; restore it, or start a new task.`);

async function placeOf({ repos }: PullIntakeParts, task: Task) {
  const subject = subjectOf(task);
  if (!subject) {
    const remedy = 'wait for it, retry it or start a new task';
    throw new PullwrightError('conflict', `Task ${task.id} has published nothing to build on; ${remedy}.`);
  }
  const forge = repos.forge(await repos.get(task.repositoryId));
  if (subject.number === null) {
    if (!(await forge.branchExists(subject.branch))) throw deleted(subject);
    return { subject, forge, pull: null, correlationId: task.correlationId };
  }
  const pull = await forge.pullRequests?.get(subject.number);
  if (!pull) throw new PullwrightError('not_found', `Pull request ${subject.number} is gone; start a new task.`);
  const obstacle = obstacleOn(pull, { pushes: true });
  if (obstacle) throw new PullwrightError('conflict', obstacle);
  return { subject: { ...subject, branch: pull.headBranch }, forge, pull, correlationId: undefined };
}
