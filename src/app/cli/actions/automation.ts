import { basename } from 'node:path';
import {
  AUTOMATION_LIMITS,
  type Automation,
  type Client,
  PullwrightError,
  selectionOf,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { decodeText, readPrompt, repositoryReference } from '../input.js';
import { readSmallFile } from '../small-file.js';
import { type JsonOption, oneLine, say, show, table } from '../terminal.js';
import { findProfile } from './extension.js';
import { dollars, indented } from './work.js';

interface Options extends JsonOption, Partial<Pick<Automation, 'name' | 'prompt' | 'autonomy' | 'earlierReports'>> {
  repo?: string[];
  file?: string[];
  capability?: Automation['capabilities'];
  schedule?: string;
  agent?: string;
  model?: string;
  maxCost?: number;
  profile?: string;
  allowWrite?: boolean;
}

export async function create(name: string, text: string, options: Options): Promise<void> {
  const client = connect();
  const { repositories, ...fields } = await fieldsOf(client, options);
  if (!repositories) throw new PullwrightError('invalid_input', 'An automation needs a repository; add --repo.');
  const prompt = await readPrompt(text);
  await show(options, await client.createAutomation({ ...fields, repositories, name, prompt }), detailText);
}

export async function update(id: string, options: Options): Promise<void> {
  const client = connect();
  const texts = { name: options.name, prompt: options.prompt && (await readPrompt(options.prompt)) };
  await show(
    options,
    await client.updateAutomation({ id, ...texts, ...(await fieldsOf(client, options)) }),
    detailText,
  );
}

export async function list(options: JsonOption & { limit: number }): Promise<void> {
  const { definitions, next } = await connect().listAutomations({ limit: options.limit });
  const rows = definitions.map((each) => [
    each.id,
    each.autonomy,
    scheduleText(each),
    each.lastRun?.state ?? null,
    oneLine(each.name),
  ]);
  await show(options, definitions, () =>
    rows.length === 0 ? 'No automations.' : table([['ID', 'AUTONOMY', 'SCHEDULE', 'LAST RUN', 'NAME'], ...rows]),
  );
  if (next) say('There are older automations; raise --limit to see them.');
}

export async function get(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().getAutomation({ id }), detailText);
}

export async function enable(id: string, enabled: boolean, options: JsonOption): Promise<void> {
  const changed = await connect().updateAutomation({ id, enabled });
  await show(options, changed, () => `The schedule of automation ${id}: ${scheduleText(changed)}`);
}

export async function remove(id: string, options: JsonOption): Promise<void> {
  await show(options, await connect().removeAutomation({ id }), () => `Removed automation ${id}.`);
}

/** Undefined leaves a field as it is, and an empty value clears it. */
const orCleared = <Value>(value: Value | undefined) => (value === undefined ? undefined : value || null);

async function fieldsOf(client: Client, options: Options) {
  const { repo, file, profile } = options;
  return {
    repositories: repo && (await Promise.all(repo.map((text) => repositoryReference(client, text)))),
    inputFiles: file && (await Promise.all(file.filter(Boolean).map(readInputFile))),
    schedule: orCleared(options.schedule),
    agent: orCleared(options.agent),
    model: orCleared(options.model),
    maxCostUsd: orCleared(options.maxCost),
    autonomy: options.autonomy,
    capabilities: options.capability,
    earlierReports: options.earlierReports,
    extensionProfile: profile
      ? selectionOf(await findProfile(client, profile))
      : profile === undefined
        ? undefined
        : null,
    allowExtensionWrites: options.allowWrite,
  };
}

async function readInputFile(path: string) {
  return { name: basename(path), content: decodeText(await readSmallFile(path, AUTOMATION_LIMITS.fileLength), path) };
}

function scheduleText({ schedule, enabled }: Pick<Automation, 'schedule' | 'enabled'>): string {
  return schedule ? `${schedule} (${enabled ? 'UTC' : 'paused'})` : 'on demand';
}

function detailText(automation: Automation): string {
  const { id, name, agent, model, maxCostUsd, extensionProfile: profile, lastRun } = automation;
  const writes = automation.allowExtensionWrites ? ', with write servers when it acts' : '';
  const rows = [
    ['Automation', `${id}: ${name}`],
    ['Repositories', automation.repositoryNames.join(', ')],
    ['Schedule', scheduleText(automation)],
    ['Next run', automation.nextRunAt],
    ['Autonomy', automation.autonomy],
    ['Capabilities', automation.capabilities.join(', ')],
    ['Agent', [agent, model].filter(Boolean).join(', ')],
    ['Cap per task', maxCostUsd && dollars(maxCostUsd)],
    ['Earlier reports', automation.earlierReports],
    ['Files', automation.inputFiles.map((file) => file.name).join(', ')],
    ['Profile', profile && `${profile.profileId}, revision ${profile.revision}${writes}`],
    ['Last run', lastRun && `${lastRun.id}: ${lastRun.state}`],
  ];
  return `${table(rows.filter(([, value]) => value))}\n\n${indented(automation.prompt)}`;
}
