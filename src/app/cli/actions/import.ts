import { createReadStream } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import {
  apiErrorSchema,
  type Client,
  formatOfFile,
  type ImportFormat,
  type ImportItem,
  type ListChoices,
  type ListLayout,
  messageOf,
  PullwrightError,
  readingNames,
  type TaskImport,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { askYesOrNo, readText, repositoryReference } from '../input.js';
import { type JsonOption, oneLine, say, show, table } from '../terminal.js';

const POLL_MS = 300;

interface ImportOptions extends JsonOption, ListChoices {
  repo: string;
  yes?: boolean;
  format?: ImportFormat;
  label?: string[];
  agent?: string;
  model?: string;
  maxCost?: number;
}

export async function importTasks(file: string, options: ImportOptions): Promise<void> {
  const { agent, model, maxCost: maxCostUsd, format = formatOfFile(file) } = options;
  const taskDescription = await readList(file);
  const client = connect();
  const repository = await repositoryReference(client, options.repo);
  const { reading, titleColumn, bodyColumn } = options;
  const request = { repository, taskDescription, format, agent, model, maxCostUsd, reading, titleColumn, bodyColumn };
  const started = await client.previewImport(request).catch(async (error) => {
    if (apiErrorSchema.safeParse(error.cause).data?.field !== 'format') throw error;
    const question = 'This is no list. Have an agent draft issues from it? That is charged like a task.';
    if (options.yes || (process.stdin.isTTY && (await askYesOrNo(question))))
      return client.previewImport({ ...request, format: 'text' });
    throw new PullwrightError(
      'invalid_input',
      'This is no list; add --format text to have an agent draft issues from it, which is charged like a task.',
    );
  });
  const { columns } = started.layout;
  if (columns && !started.layout.titleColumn)
    throw new PullwrightError(
      'invalid_input',
      `It is not clear which column holds the titles; add --title-column with one of ${columns.join(', ')}.`,
    );
  if (started.status === 'drafting')
    say(`An agent is drafting the issues: pullwright task logs --follow ${started.taskId}`);
  const preview = await settled(client, started);
  for (const note of [...layoutNotes(preview.layout), ...preview.notes]) say(note, 'yellow');
  const missing = preview.items.filter(({ state, finished }) => state !== 'created' && !finished).length;
  const approved = missing > 0 && (options.yes || (await confirm(preview, missing)));
  const result = approved
    ? await settled(client, await client.approveImport({ id: preview.id, labels: options.label }))
    : preview;
  await show(options, result, itemTable);
  say(closingLine(result, approved ? missing : 0), result.error ? 'red' : undefined);
  if (result.status === 'failed') process.exitCode = 1;
}

function layoutNotes({ reading, readings = [], columns = [], titleColumn }: ListLayout): string[] {
  const others = readings.filter((each) => each !== reading);
  return [
    ...(reading && others.length > 0
      ? [`${readingNames[reading]} is taken for a task; --reading ${others.join(' or ')} reads it otherwise.`]
      : []),
    ...(columns.length > 2 ? [`The titles are from the column ${titleColumn}; --title-column chooses another.`] : []),
  ];
}

async function readList(file: string): Promise<string> {
  if (file === '-') return readText(process.stdin, 'Standard input');
  return readText(createReadStream(file), file).catch((error) => {
    if (error instanceof PullwrightError) throw error;
    throw new PullwrightError('invalid_input', `${file} cannot be read (${messageOf(error)}); check the path.`);
  });
}

async function confirm(preview: TaskImport, missing: number): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  say(itemTable(preview));
  return askYesOrNo(`Create ${issues(missing)} in ${preview.repository}?`);
}

/** The service carries on if this command is interrupted. */
async function settled(client: Client, started: TaskImport): Promise<TaskImport> {
  let current = started;
  let told: string | null = null;
  while (current.status === 'drafting' || current.status === 'creating') {
    await setTimeout(POLL_MS);
    current = await client.getImport({ id: current.id });
    const delay = current.items.find(({ state, error }) => state === 'creating' && error)?.error;
    if (delay && delay !== told) say(`Will try again: ${delay}`, 'yellow');
    told = delay ?? told;
  }
  return current;
}

const issues = (count: number) => `${count} ${count === 1 ? 'issue' : 'issues'}`;

function closingLine({ error, status, repository }: TaskImport, created: number): string {
  if (error) return error;
  if (created > 0) return `Created ${issues(created)} in ${repository}.`;
  return status === 'done'
    ? 'All of these were imported before, so nothing was created.'
    : 'This is a preview, and nothing was created; add --yes to create the new issues.';
}

function itemTable({ items }: TaskImport): string {
  if (items.length === 0) return 'No issues were drafted.';
  const row = ({ issue, state, finished, title, body }: ImportItem) => [
    issue ? `#${issue.number}` : finished ? 'finished' : state,
    title,
    oneLine(body, 60) || null,
  ];
  return table([['ISSUE', 'TITLE', 'BODY'], ...items.map(row)]);
}
