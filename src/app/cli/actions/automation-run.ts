import { setTimeout } from 'node:timers/promises';
import {
  type AutomationRunDetail,
  type Client,
  describeCost,
  type RunState,
  workingRunStates,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { type JsonOption, say, show, table } from '../terminal.js';
import { POLL_MS, type WaitOptions } from './work.js';

type Options = WaitOptions & { timeout?: number; idempotencyKey?: string };

const TIMED_OUT = 2;
const exitStatuses: Partial<Record<RunState, number>> = { completed: 0, skipped: 3, deferred: 3, awaiting_approval: 4 };

const isAtWork = ({ state }: AutomationRunDetail) =>
  state !== 'deferred' && workingRunStates.some((working) => working === state);

export async function run(id: string, options: Options): Promise<void> {
  const client = connect();
  const { idempotencyKey } = options;
  await report(client, await client.triggerAutomation({ id, trigger: 'cli', idempotencyKey }), options);
}

export async function call(
  operation: `${'get' | 'approve' | 'reject' | 'cancel'}AutomationRun`,
  id: string,
  options: Options,
): Promise<void> {
  const client = connect();
  await report(client, await client[operation]({ id }), options);
}

export async function list(id: string, options: JsonOption & { limit: number }): Promise<void> {
  const { runs, next } = await connect().listAutomationRuns({ id, limit: options.limit });
  const rows = runs.map((run) => [run.id, run.state, run.trigger, run.createdAt, run.reason]);
  await show(options, runs, () =>
    rows.length === 0 ? 'No runs.' : table([['RUN', 'STATE', 'TRIGGER', 'STARTED', 'REASON'], ...rows]),
  );
  if (next) say('There are older runs; raise --limit to see them.');
}

async function report(client: Client, first: AutomationRunDetail, options: Options): Promise<void> {
  let run = first;
  if (options.wait) {
    const deadline = Date.now() + (options.timeout ?? Number.POSITIVE_INFINITY) * 1000;
    if (isAtWork(run)) say(`Waiting for run ${run.id}.`);
    while (isAtWork(run) && Date.now() < deadline) {
      await setTimeout(POLL_MS);
      run = await client.getAutomationRun({ id: run.id });
    }
    if (isAtWork(run)) say(`Run ${run.id} goes on; \`pullwright automation report ${run.id}\` shows it.`);
    process.exitCode = isAtWork(run) ? TIMED_OUT : (exitStatuses[run.state] ?? 1);
  }
  await show(options, run, detailText);
}

function detailText({ id, name, state, reason, usage, steps }: AutomationRunDetail): string {
  const facts = [
    ['Run', `${id}: ${name}`],
    ['State', state],
    ['Reason', reason],
    ['Cost', describeCost(usage)],
    ['Next', state === 'awaiting_approval' ? `pullwright automation approve ${id}` : null],
  ];
  const sections = steps.flatMap(({ phase, task, text, actions }) => [
    `${phase === 'report' ? 'Report on' : 'Actions in'} ${task.repository} (task ${task.id}, ${task.state})`,
    text,
    actions.map((action) => `- ${action}`).join('\n'),
  ]);
  return [table(facts.filter(([, value]) => value)), ...sections].filter(Boolean).join('\n\n');
}
