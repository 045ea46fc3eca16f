import { PullwrightError } from '../../../contract/index.js';
import type { Task } from '../../../engine/tasks/index.js';
import { cut } from '../../../platform/markdown/index.js';
import { type FollowUp, type IntakeParts, type Revert, readInstruction } from '../../issues/index.js';
import { tasksOfPull } from '../history.js';
import { pullTask, type Subject, subjectOf } from '../input.js';
import { obstacleOn } from '../place.js';
import { shortCommit } from '../revert.js';
import { firstLine } from './plan.js';
import { usualRouting } from './routing.js';

const TITLE_LIMIT = 255;

export async function followUp(parts: IntakeParts, earlier: Task, request: FollowUp): Promise<Task> {
  const { tasks, accounts, redactor } = parts;
  const { agent, model, overrides, requestedBy } = request;
  const body = readInstruction(request.instruction);
  const { subject, pull, correlationId } = await placeOf(parts, earlier);
  const routing =
    agent || model
      ? await accounts.route({ agent, model })
      : await usualRouting(parts, {
          key: pull && { repository_id: earlier.repositoryId, number: pull.number },
          labels: pull?.labels ?? [],
          history: pull
            ? await tasksOfPull(tasks, earlier.repositoryId, pull.number)
            : (await tasks.list({ correlationId })).reverse(),
        });
  const remark = { author: requestedBy ?? 'The owner', body, verbatim: true, at: Date.now(), url: null, uploads: [] };
  const title = cut(redactor.redact(firstLine(body) || 'Follow up'), TITLE_LIMIT);
  const task = { ...pullTask(subject, { kind: 'follow_up', remarks: [remark] }), title, ...routing };
  return (await tasks.create({ ...task, overrides, requestedBy, correlationId })).task;
}

export async function revert(parts: IntakeParts, earlier: Task, { expectedHead, requestedBy }: Revert): Promise<Task> {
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
  const order = await parts.orders.sign({ repositoryId, branch, head, commit });
  const task = { ...pullTask(subject, { kind: 'revert', order }), title: `Revert ${shortCommit(commit)}` };
  return (await parts.tasks.create({ ...task, agent: null, model: null, requestedBy, correlationId })).task;
}

const deleted = ({ branch }: Subject) =>
  new PullwrightError('unknown_branch', `The branch ${branch} was deleted; restore it, or start a new task.`);

async function placeOf({ repos }: IntakeParts, task: Task) {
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
