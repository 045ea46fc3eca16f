import { describeCost, type InputOf, MAX_PAGE_SIZE, type PullFigures, workStateName } from '../../../contract/index.js';
import { attentionText } from '../attention-text.js';
import { connect } from '../connection.js';
import { repositoryReference } from '../input.js';
import { actionsText, paragraphsOf, taskListText } from '../task-text.js';
import { type JsonOption, oneLine, show, table } from '../terminal.js';

export async function listWork(options: JsonOption & { repo?: string } & InputOf<'listWorkItems'>) {
  const client = connect();
  const { repo, json: _, ...filter } = options;
  const { items } = await client.listWorkItems({
    ...filter,
    repository: repo && (await repositoryReference(client, repo)),
  });
  const rows = items.map((item) => [
    item.id,
    workStateName(item),
    item.repository,
    item.taskCount,
    describeCost(item.usage),
    oneLine(item.title, 60),
  ]);
  await show(options, items, () =>
    rows[0] ? table([['ID', 'STATE', 'REPOSITORY', 'TASKS', 'COST', 'TITLE'], ...rows]) : 'No work.',
  );
}

export async function getWork(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().getWorkItem({ id }), (work) =>
    paragraphsOf(
      table([
        ['Title', work.title],
        ['State', workStateName(work)],
        ['Repository', work.repository],
        ['Started by', work.startedBy],
        ...work.pullRequests.map(({ url, state }) => ['Pull request', `${url} (${state})`]),
        ['Cost', describeCost(work.usage)],
      ]),
      taskListText(work.tasks),
      work.messages.map(({ author, body }) => `${author}: ${body}`).join('\n'),
      actionsText(work.actions),
    ),
  );
}

export async function listAttention(options: JsonOption): Promise<void> {
  const client = connect();
  let page = await client.listAttention({ limit: MAX_PAGE_SIZE });
  const entries = [...page.entries];
  while (page.next) {
    page = await client.listAttention({ before: page.next, limit: MAX_PAGE_SIZE });
    entries.push(...page.entries);
  }
  await show(options, entries, () => attentionText(page, entries));
}

export async function dismissEntry(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().dismissAttention({ id }), () => 'Dismissed.');
}

export async function showFigures(options: JsonOption & { repo?: string; days?: number }): Promise<void> {
  const client = connect();
  const figures = await client.getFigures({
    repository: options.repo && (await repositoryReference(client, options.repo)),
    days: options.days,
  });
  const cells = ({
    opened,
    mergedUntouched,
    mergedAfterChanges,
    closed,
    medianSecondsToMerge: seconds,
    cost,
    costPerMergedUsd,
  }: PullFigures) => [
    ...[opened, mergedUntouched, mergedAfterChanges, closed],
    seconds === null ? null : `${(seconds / 3600).toFixed(1)} h`,
    costPerMergedUsd === null ? null : describeCost({ ...cost, costUsd: costPerMergedUsd }),
  ];
  await show(options, figures, ({ rows, total }) =>
    table([
      ['REPOSITORY', 'AGENT', 'MODEL', 'OPENED', 'UNTOUCHED', 'CHANGED', 'CLOSED', 'TO MERGE', 'EACH MERGED'],
      ...rows.map((row) => [row.repository, row.agent, row.model, ...cells(row)]),
      ['All', '', '', ...cells(total)],
    ]),
  );
}
