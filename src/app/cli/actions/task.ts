import { setTimeout } from 'node:timers/promises';
import {
  type Client,
  isTerminal,
  type LogEntry,
  MAX_PAGE_SIZE,
  outcomeSchema,
  PullwrightError,
  selectionOf,
  type TaskDetail,
  type TaskSummary,
  taskStateSchema,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { readPrompt, repositoryReference } from '../input.js';
import { liveProgress } from '../progress.js';
import {
  actionsText,
  exitStatusOf,
  logText,
  paragraphsOf,
  statusText,
  taskDetailText,
  taskListText,
  taskText,
} from '../task-text.js';
import { type JsonOption, print, printableJson, say, show } from '../terminal.js';
import { findProfile } from './extension.js';

const POLL_MS = 300;

interface StartOptions extends JsonOption {
  maxCost?: number;
  wait?: boolean;
}

interface CreateOptions extends StartOptions {
  base?: string;
  agent?: string;
  model?: string;
  effort?: string;
  idempotencyKey?: string;
  profile?: string;
  allowWrite?: boolean;
}

export async function create(repo: string, prompt: string, options: CreateOptions): Promise<void> {
  const { base: baseBranch, agent, model, effort, maxCost: maxCostUsd, idempotencyKey } = options;
  const instruction = await readPrompt(prompt);
  const client = connect();
  const repository = await repositoryReference(client, repo);
  const submission = { repository, instruction, baseBranch, agent, model, effort, maxCostUsd, idempotencyKey };
  const extensionProfile = options.profile ? selectionOf(await findProfile(client, options.profile)) : undefined;
  const extensions = { extensionProfile, allowExtensionWrites: options.allowWrite };
  await reportStart(client, await client.submitTask({ ...submission, ...extensions }), options);
}

export async function retry(
  id: string,
  options: CreateOptions & { allowSecret?: boolean; allowFinding?: string[] },
): Promise<void> {
  const client = connect();
  const task = await client.retryTask({
    id,
    agent: options.agent,
    model: options.model,
    allowSecret: options.allowSecret,
    allowFindings: options.allowFinding?.map(Number),
    maxCostUsd: options.maxCost,
  });
  await reportStart(client, task, options);
}

export async function reply(id: string, typed: string, options: StartOptions): Promise<void> {
  const text = await readPrompt(typed);
  const client = connect();
  await reportStart(client, await client.replyToTask({ id, text }), options);
}

export async function followUp(id: string, prompt: string, options: CreateOptions): Promise<void> {
  const { agent, model, maxCost: maxCostUsd } = options;
  const instruction = await readPrompt(prompt);
  const client = connect();
  await reportStart(client, await client.followUpTask({ id, instruction, agent, model, maxCostUsd }), options);
}

export async function revert(id: string, options: StartOptions & { head?: string }): Promise<void> {
  const client = connect();
  await reportStart(client, await client.revertTask({ id, expectedHead: options.head }), options);
}

interface ListOptions extends JsonOption {
  repo?: string;
  state?: string[];
  outcome?: string[];
  agent?: string;
  search?: string;
  limit?: number;
}

export async function list(options: ListOptions): Promise<void> {
  const client = connect();
  const repository = options.repo && (await repositoryReference(client, options.repo));
  const state = options.state?.map((text) => parseChoice(text, 'state', taskStateSchema.options));
  const outcome = options.outcome?.map((text) => parseChoice(text, 'outcome', outcomeSchema.options));
  const filter = { repository, state, outcome, agent: options.agent, search: options.search };
  const wanted = options.limit ?? (options.json ? Number.POSITIVE_INFINITY : 50);
  const tasks: TaskSummary[] = [];
  let before: string | undefined;
  do {
    const page = await client.listTasks({ ...filter, before, limit: Math.min(wanted - tasks.length, MAX_PAGE_SIZE) });
    tasks.push(...page.tasks);
    before = page.next ?? undefined;
  } while (before && tasks.length < wanted);
  await show(options, tasks, taskListText);
  if (before && !options.json) say('There are older tasks; raise --limit to see them.');
}

export async function get(id: string, options: JsonOption): Promise<void> {
  const client = connect();
  const task = await client.getTask({ id });
  const actions = options.json ? [] : (await client.getWorkItem({ id: task.workItemId })).actions;
  await show(options, task, () =>
    paragraphsOf(taskDetailText(task), actionsText(actions.filter(({ taskId }) => taskId === task.id))),
  );
}

export async function stop(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().stopTask({ id }), (task) =>
    task.state === 'cancelled'
      ? `Task ${task.id} is stopped.`
      : `Task ${task.id} had already ended: ${statusText(task)}.`,
  );
}

export async function logs(id: string, { follow, json }: JsonOption & { follow?: boolean }): Promise<void> {
  const asArray = json && !follow;
  const lineOf = (entry: LogEntry) => (json ? printableJson(entry) : logText(entry));
  let opening = '[';
  for await (const { entries } of watch(connect(), id, follow)) {
    if (entries.length === 0) continue;
    await print(asArray ? opening + entries.map(lineOf).join(',\n') : entries.map(lineOf).join('\n'));
    opening = ',';
  }
  if (asArray) await print(opening === '[' ? '[]' : ']');
}

/** The log, page by page. The state is read first, so no entry is missed when the task ends between the two. */
async function* watch(client: Client, id: string, untilEnded = false) {
  let after: number | undefined;
  for (;;) {
    const task = await client.getTask({ id });
    const { entries, cursor, more } = await client.readTaskLog({ id: task.id, after });
    yield { task, entries };
    after = cursor;
    if (more) continue;
    if (!untilEnded || isTerminal(task.state)) return;
    await setTimeout(POLL_MS);
  }
}

async function reportStart(client: Client, started: TaskDetail, options: StartOptions): Promise<void> {
  const notice = `Task ${started.id} is ${started.state}.`;
  if (!options.wait)
    return show(options, started, () => `${notice} Follow it: pullwright task logs --follow ${started.id}`);
  say(notice);
  const progress = liveProgress();
  let latest: TaskDetail = { ...started, events: [] };
  for await (const { task, entries } of watch(client, started.id, true)) {
    const steps = [...task.events.slice(latest.events.length), ...entries];
    for (const step of steps.sort((one, other) => one.at.localeCompare(other.at))) {
      if ('kind' in step) progress.onLog(step);
      else progress.onEvent(step);
    }
    latest = task;
  }
  process.exitCode = exitStatusOf(latest);
  await show(options, latest, taskText);
}

function parseChoice<Choice extends string>(text: string, noun: string, choices: Choice[]): Choice {
  const choice = choices.find((each) => each === text.toLowerCase().replaceAll('-', '_'));
  if (choice) return choice;
  throw new PullwrightError('invalid_input', `"${text}" is no ${noun}; use one of ${choices.join(', ')}.`);
}
