import { randomUUID } from 'node:crypto';
import { describeCost, LIVE_AGENT_CAP_USD } from '../../contract/index.js';
import type { Routing } from '../../domain/agent-accounts/index.js';
import type { Remark } from '../../engine/conversation/index.js';
import { whyItEnded } from '../../engine/reports/index.js';
import type { NewTask, Task } from '../../engine/tasks/index.js';
import { ISSUE_JOB, type IssueInput } from '../../features/issues/index.js';
import { pullTask } from '../../features/pull-requests/index.js';
import type { LabelledIssue, OpenedPull } from './forge-steps.js';
import { failed, type Passed, refused } from './report.js';
import { LABEL, NOTE, scriptedAgent, TITLE } from './script.js';
import type { Scratch } from './types.js';
import { ended, eventually } from './waiting.js';

const TINY_REQUEST = 'This is a test of the connection. Use no tool and change no file. Answer with the one word OK.';

type Work = Omit<NewTask, 'repository' | 'baseBranch' | 'title'>;

async function run(scratch: Scratch, work: Work): Promise<Task> {
  const { parts, repository, baseBranch, request } = scratch;
  const { requestedBy, reservedFor } = request;
  const { task } = await parts.tasks.create({
    ...work,
    repository,
    baseBranch,
    title: TITLE,
    requestedBy,
    reservedFor,
  });
  return ended(scratch, task.id);
}

const scripted = ({ id }: Scratch, line: string) => ({
  agent: 'command',
  model: null,
  overrides: { agentCommand: scriptedAgent(id, line) },
});

function submission(request: string) {
  const correlationId = randomUUID();
  const input: IssueInput = { request };
  return { jobType: ISSUE_JOB, item: { kind: 'submission', key: correlationId }, correlationId, input } as const;
}

function fromIssue({ issue, event }: LabelledIssue) {
  const application = { eventId: event.id, at: event.at, by: event.actor?.login ?? '' };
  const input: IssueInput = { request: NOTE, application };
  const item = { kind: 'issue', key: issue.key } as const;
  return { jobType: ISSUE_JOB, item, issueKey: issue.key, triggerLabel: LABEL, input } as const;
}

const whyNot = (task: Task) => task.error ?? whyItEnded(task);

/** The whole pipeline: sandbox, agent, checks, commit, push and pull request. */
export async function openPull(scratch: Scratch, labelled: LabelledIssue | null): Promise<Passed<OpenedPull>> {
  const task = await run(scratch, {
    ...(labelled ? fromIssue(labelled) : submission(NOTE)),
    ...scripted(scratch, 'One'),
  });
  const { pullRequest, branch, commit } = task;
  if (!branch || !commit) throw failed(whyNot(task));
  // Once the commit is pushed, only the forge stands between it and a pull request.
  if (!pullRequest) throw refused(whyNot(task));
  if (task.proof.status !== 'passed') throw failed(`A check could not run in the sandbox; see ${pullRequest.url}`);
  const detail = `A scripted agent worked in the sandbox, its check passed, and ${pullRequest.url} was opened.`;
  return { detail, value: { number: pullRequest.number, branch, commit } };
}

/** Gives the new head. */
export async function followUp(scratch: Scratch, pull: OpenedPull, onLine: Remark | null): Promise<Passed<string>> {
  const { repository, baseBranch, pullRequests } = scratch;
  const remark = onLine ?? { author: 'Pullwright', body: NOTE, at: Date.now(), url: null, uploads: [] };
  const work = pullTask({ ...pull, repository, baseBranch }, { kind: 'follow_up', remarks: [remark] });
  const task = await run(scratch, { ...work, ...scripted(scratch, 'Two') });
  const { commit } = task;
  if (task.state !== 'completed' || !commit) throw failed(whyNot(task));
  await eventually(scratch, 'The pull request does not show the second commit.', async () =>
    (await pullRequests.get(pull.number))?.headCommit === commit ? true : undefined,
  );
  return { detail: `Pushed a second commit, ${commit.slice(0, 10)}, to the pull request.`, value: commit };
}

export async function askAgent(scratch: Scratch, routing: Routing): Promise<Passed<true>> {
  const overrides = { maxCostUsd: LIVE_AGENT_CAP_USD, capOnlyLowers: true };
  const task = await run(scratch, { ...submission(TINY_REQUEST), ...routing, overrides });
  const { usage, agent, model } = task;
  const cost = describeCost(usage, (usd) => `$${usd.toFixed(4)}`);
  const counted = `The meter counted ${usage.inputTokens} tokens in and ${usage.outputTokens} out: ${cost}.`;
  // With nothing to change, the task itself may end as one that achieved nothing.
  const answered = task.terminalReason === null && (task.state === 'completed' || task.outcome === 'no_changes');
  if (!answered) throw failed(`${whyNot(task)} ${counted}`);
  const detail = `${agent}${model ? ` (${model})` : ''} answered. ${counted}`;
  const isSeen = !usage.unmetered && usage.inputTokens + usage.outputTokens > 0;
  const remedy = "No cap can hold spend that is not counted; set a limit at the agent's provider.";
  return { detail, value: true, ...(!isSeen && { remedy }) };
}
