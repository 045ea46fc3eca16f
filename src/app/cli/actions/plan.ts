import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';
import {
  type Client,
  describeCost,
  messageOf,
  type Plan,
  type PlanDetail,
  type PlanIssue,
  PullwrightError,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { decodeText, readPrompt } from '../input.js';
import { type JsonOption, oneLine, say, show, table } from '../terminal.js';
import {
  dollars,
  indented,
  type ListOptions,
  listFields,
  POLL_MS,
  type StartOptions,
  startFields,
  type WaitOptions,
} from './work.js';

export async function create(repo: string, text: string, options: StartOptions): Promise<void> {
  const description = await readPrompt(text);
  const client = connect();
  await reportDrafting(
    client,
    await client.createPlan({ ...(await startFields(client, repo, options)), description }),
    options,
  );
}

export async function refine(id: string, text: string, options: WaitOptions): Promise<void> {
  const message = await readPrompt(text);
  const client = connect();
  await reportDrafting(client, await client.refinePlan({ id, message }), options);
}

export async function list(options: ListOptions): Promise<void> {
  const client = connect();
  const { plans, next } = await client.listPlans(await listFields(client, options));
  await show(options, plans, listText);
  if (next) say('There are older plans; raise --limit to see them.');
}

export async function get(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().getPlan({ id }), detailText);
}

export async function edit(id: string, file: string, options: JsonOption): Promise<void> {
  const { id: origin, title, issues, revision } = await readDraftFile(file);
  if (origin !== undefined && Number(origin) !== Number(id)) {
    const problem = `${file} holds plan ${origin}, not plan ${id}`;
    throw new PullwrightError('invalid_input', `${problem}; to copy it, remove its "id" and "revision".`);
  }
  await show(options, await connect().updatePlan({ id, title, issues, revision }), detailText);
}

export async function approve(id: string, options: JsonOption & { revision?: number }): Promise<void> {
  await show(options, await connect().approvePlan({ id, revision: options.revision }), statusLine);
}

export async function skip(id: string, key: string, options: JsonOption): Promise<void> {
  await show(options, await connect().skipPlanIssue({ id, key }), detailText);
}

export async function control(operation: 'pausePlan' | 'resumePlan' | 'cancelPlan', id: string, options: JsonOption) {
  await show(options, await connect()[operation]({ id }), statusLine);
}

async function readDraftFile(file: string): Promise<Partial<PlanDetail>> {
  try {
    const draft = JSON.parse(file === '-' ? await readPrompt(file) : decodeText(await readFile(file), file));
    if (draft?.issues) return draft;
    throw new Error('it has no "issues"');
  } catch (error) {
    if (error instanceof PullwrightError) throw error;
    const problem = `The draft in ${file} cannot be read (${oneLine(messageOf(error), 200)})`;
    throw new PullwrightError('invalid_input', `${problem}; start from what \`pullwright plan get ID --json\` prints.`);
  }
}

async function reportDrafting(client: Client, first: PlanDetail, options: WaitOptions): Promise<void> {
  if (!options.wait) return show(options, first, statusLine);
  say(`Plan ${first.id} is being drafted by task ${first.taskId}.`);
  let plan = first;
  while (plan.status === 'drafting') {
    await setTimeout(POLL_MS);
    plan = await client.getPlan({ id: plan.id });
  }
  process.exitCode = plan.error || plan.status === 'cancelled' ? 1 : 0;
  await show(options, plan, detailText);
}

const statusLine = ({ id, status }: Plan) =>
  `Plan ${id} is ${status === 'review' ? 'in review' : status}. See it: pullwright plan get ${id}`;

function listText(plans: Plan[]): string {
  if (plans.length === 0) return 'No plans.';
  const row = ({ id, status, repository, progress, title }: Plan) => [
    id,
    status,
    repository,
    `${progress.settled}/${progress.total}`,
    oneLine(title, 60),
  ];
  return table([['ID', 'STATUS', 'REPOSITORY', 'ISSUES', 'TITLE'], ...plans.map(row)]);
}

function issueText({
  key,
  title,
  body,
  acceptanceCriteria,
  dependsOn,
  state,
  problem,
  issue,
  pullRequest,
  taskId,
}: PlanIssue) {
  const lines =
    state === 'draft'
      ? [body, ...acceptanceCriteria.map((criterion) => `- ${criterion}`)]
      : [[state, problem].filter(Boolean).join(': '), issue?.url, pullRequest?.url, taskId && `Task ${taskId}`];
  const needs = dependsOn.length > 0 ? ` (after ${dependsOn.join(', ')})` : '';
  return `[${key}] ${title}${needs}\n${indented(lines.filter(Boolean).join('\n'))}`;
}

function detailText(plan: PlanDetail): string {
  const { usage, estimatedCostUsd, approvedAt } = plan;
  const estimate = estimatedCostUsd === null ? null : `about ${dollars(estimatedCostUsd)}, going by earlier tasks`;
  const rows = [
    ['Plan', `${plan.id}: ${plan.title}`],
    ['Status', `${plan.status}, revision ${plan.revision}`],
    ['Error', plan.error],
    ['Repository', plan.repository],
    ['Planning cost', describeCost(usage.planning)],
    ['Issues cost', approvedAt ? describeCost(usage.implementation) : estimate],
  ];
  const last = plan.messages.at(-1);
  const reply = !approvedAt && last?.role === 'planner' ? [`The planner says:\n${indented(last.text)}`] : [];
  return [table(rows.filter(([, value]) => value)), ...plan.issues.map(issueText), ...reply].join('\n\n');
}
