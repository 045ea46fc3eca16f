import { setTimeout } from 'node:timers/promises';
import {
  type Client,
  describeCost,
  type Goal,
  type GoalDetail,
  type GoalMessage,
  type GoalRound,
  isTerminal,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { readPrompt } from '../input.js';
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

type Options = StartOptions & { deadline?: string };

export async function create(repo: string, text: string, options: Options): Promise<void> {
  const objective = await readPrompt(text);
  const client = connect();
  const fields = await startFields(client, repo, options);
  await report(client, await client.createGoal({ ...fields, objective, deadline: options.deadline }), options);
}

export async function list(options: ListOptions): Promise<void> {
  const client = connect();
  const { goals, next } = await client.listGoals(await listFields(client, options));
  await show(options, goals, listText);
  if (next) say('There are older goals; raise --limit to see them.');
}

export async function get(id: string, options: WaitOptions): Promise<void> {
  const client = connect();
  await report(client, await client.getGoal({ id }), options);
}

export async function send(id: string, text: string, options: JsonOption & { now?: boolean }): Promise<void> {
  const goal = await connect().sendGoalInput({ id, message: await readPrompt(text), interrupt: options.now });
  const when = goal.status !== 'active' ? 'when the goal is resumed' : options.now ? 'now' : 'at its next round';
  await show(options, goal, () => `The agent gets the message ${when}.`);
}

export async function resume(id: string, options: Options): Promise<void> {
  const client = connect();
  await report(
    client,
    await client.resumeGoal({ id, maxCostUsd: options.maxCost, deadline: options.deadline }),
    options,
  );
}

export async function control(operation: 'pauseGoal' | 'cancelGoal', id: string, options: JsonOption): Promise<void> {
  await show(options, await connect()[operation]({ id }), (goal) => `Goal ${goal.id} is ${goal.status}.`);
}

async function report(client: Client, first: GoalDetail, options: WaitOptions): Promise<void> {
  if (!options.wait) return show(options, first, detailText);
  say(`Goal ${first.id} is ${first.status}.`);
  let goal = first;
  while (!isTerminal(goal.task.state)) {
    await setTimeout(POLL_MS);
    const seen = goal.rounds.length;
    goal = await client.getGoal({ id: goal.id });
    for (const round of goal.rounds.slice(seen)) say(roundText(round));
  }
  process.exitCode =
    goal.status === 'done' ? 0 : goal.status === 'needs_review' || goal.status === 'needs_input' ? 4 : 1;
  await show(options, goal, factsText);
}

function listText(goals: Goal[]): string {
  if (goals.length === 0) return 'No goals.';
  const row = (goal: Goal) => [
    goal.id,
    goal.status,
    goal.repository,
    goal.roundCount,
    describeCost(goal.usage),
    oneLine(goal.title, 60),
  ];
  return table([['ID', 'STATUS', 'REPOSITORY', 'ROUNDS', 'COST', 'TITLE'], ...goals.map(row)]);
}

function factsText(goal: Goal): string {
  const budget = goal.maxCostUsd ?? goal.task.budgetUsd;
  const rows = [
    ['Goal', `${goal.id}: ${goal.title}`],
    ['Status', goal.status === 'active' ? `active (${goal.task.state})` : goal.status],
    ['Resumes', goal.status === 'active' && goal.task.state === 'waiting' ? goal.task.resumesAt : null],
    ['Reason', goal.error],
    ...goal.task.concerns.map(({ message }) => ['Concern', message]),
    ['Repository', goal.repository],
    ['Branch', goal.branch],
    ['Pull request', goal.pullRequest?.url ?? null],
    ['Cost', describeCost(goal.usage) + (budget === null ? '' : ` of ${dollars(budget)}`)],
    ['Deadline', goal.deadline],
    ['Task', goal.task.id],
  ];
  return table(rows.filter(([, value]) => value));
}

function roundText({ number, commit, proof, note }: GoalRound): string {
  const checks = proof === 'none' ? 'not checked' : `checks ${proof}`;
  return `Round ${number}: ${commit?.slice(0, 10) ?? 'no change'}, ${checks}\n${indented(note)}`;
}

const messageText = ({ author, round, text }: GoalMessage) =>
  `Message from ${author ?? 'the owner'}, ${round === null ? 'not yet answered' : `for round ${round}`}\n${indented(text)}`;

function detailText(goal: GoalDetail): string {
  const entries = [...goal.rounds, ...goal.messages].sort((one, other) => one.at.localeCompare(other.at));
  return [factsText(goal), ...entries.map((entry) => ('note' in entry ? roundText(entry) : messageText(entry)))].join(
    '\n\n',
  );
}
