import {
  type Client,
  costOfDays,
  type Dashboard,
  describeCost,
  MAX_PAGE_SIZE,
  type OutputOf,
} from '../../../contract/index.js';
import { attentionText } from '../attention-text.js';
import { connect } from '../connection.js';
import { repositoryReference } from '../input.js';
import { taskListText } from '../task-text.js';
import { type JsonOption, print, say, show, table } from '../terminal.js';

export async function status(options: JsonOption & { days?: number }): Promise<void> {
  await show(options, await connect().getDashboard({ days: options.days ?? 7 }), dashboardText);
}

function dashboardText({ counts, running, attention, attentionCounts, days, dailyBudgetUsd }: Dashboard): string {
  const spent = describeCost(costOfDays(days.slice(-1))) + (dailyBudgetUsd ? ` of $${dailyBudgetUsd.toFixed(2)}` : '');

  const rows = days.map(({ day, outcomes, secondsToPullRequest }, at) => [
    day,
    outcomes.done,
    outcomes.answered,
    outcomes.needs_review + outcomes.needs_input,
    outcomes.incomplete + outcomes.checks_failed + outcomes.no_changes,
    outcomes.failed,
    outcomes.cancelled,
    describeCost(costOfDays(days.slice(at, at + 1))),
    secondsToPullRequest === null ? null : `${Math.ceil(secondsToPullRequest / 60)} min`,
  ]);
  const sections = [
    `${counts.running} running, ${counts.waiting} waiting, ${counts.queued} queued. Spent today: ${spent}.`,
    running.length > 0 && taskListText(running),
    attentionText(attentionCounts, attention),
    table([
      ['DAY (UTC)', 'DONE', 'ANSWERED', 'NEEDS YOU', 'INCOMPLETE', 'FAILED', 'CANCELLED', 'SPEND', 'TO PULL REQUEST'],
      ...rows,
    ]),
  ];
  return sections.filter(Boolean).join('\n\n');
}

export async function instruction(id: string, options: JsonOption): Promise<void> {
  const answer = await connect().getTaskInstruction({ id });
  await show(options, answer, () => answer.instruction ?? 'The task has no instruction beside its title.');
}

async function changedFiles(client: Client, id: string) {
  const files: OutputOf<'listTaskChanges'>['files'] = [];
  for (let offset: number | null = 0; offset !== null; ) {
    const page = await client.listTaskChanges({ id, offset, limit: MAX_PAGE_SIZE });
    files.push(...page.files);
    offset = page.next;
  }
  if (files.length === 0) say('The task has published no change.');
  return files;
}

export async function changes(id: string, options: JsonOption): Promise<void> {
  const files = await changedFiles(connect(), id);
  const rows = files.map(({ status, additions, deletions, path }) => [status, additions, deletions, path]);
  await show(options, files, () => table([['CHANGE', 'ADDED', 'DELETED', 'FILE'], ...rows]));
}

export async function diff(id: string, named: string[], options: JsonOption): Promise<void> {
  const client = connect();
  const patches: { path: string; patch: string }[] = [];
  for (const path of named.length > 0 ? named : (await changedFiles(client, id)).map((file) => file.path)) {
    let patch = '';
    for (let offset: number | null = 0; offset !== null; ) {
      const page = await client.readTaskPatch({ id, path, offset });
      patch += page.patch;
      offset = page.next;
    }
    if (options.json) patches.push({ path, patch });
    else await print(patch.replace(/\n$/, ''));
  }
  if (options.json) await show(options, patches, String);
}

export async function hosts(id: string, options: JsonOption): Promise<void> {
  const { hosts } = await connect().listDeniedHosts({ id });
  const rows = hosts.map(({ host, allowedFor, reason }) => [host, allowedFor, reason]);
  await show(options, hosts, () =>
    rows[0] ? table([['HOST', 'ALLOWED FOR', 'REASON'], ...rows]) : 'No host was denied.',
  );
}

export async function allow(id: string, host: string, options: JsonOption & { forRepo?: boolean; retry?: boolean }) {
  const scope = options.forRepo ? 'repository' : 'task';
  const task = await connect().approveHost({ id, host, scope, retry: options.retry });
  const hint = task.finishedAt ? '; `pullwright task retry` continues it' : '';
  await show(options, task, () => `${host} is allowed for the ${scope}. Task ${task.id} is ${task.state}${hint}.`);
}

export async function branches(repo: string, options: JsonOption & { search?: string }): Promise<void> {
  const client = connect();
  const repository = await repositoryReference(client, repo);
  const { branches, more } = await client.listBranches({ repository, search: options.search, limit: MAX_PAGE_SIZE });
  await show(options, branches, () => branches.join('\n'));
  if (more) say('There are more; narrow them with --search.');
}
