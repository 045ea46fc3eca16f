import {
  issueReference,
  type PortForward,
  PullwrightError,
  portForwardSchema,
  type Repository,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { readAgent, readSecret, repositoryReference, repositorySource } from '../input.js';
import { type JsonOption, show, table } from '../terminal.js';

export async function add(text: string, options: JsonOption & { forge?: string; backfill?: boolean }): Promise<void> {
  const { forge, backfill } = options;
  const source = forge && forge !== 'local' ? text : repositorySource(text);
  const { repository, alreadyLabelled } = await connect().addRepository({ source, forge, backfill });
  await show(options, { ...repository, alreadyLabelled }, () => {
    const watching = `Watching ${repository.name} (${repository.forge}).`;
    if (alreadyLabelled.length === 0) return watching;
    const heading = backfill
      ? 'These issues were already labelled, and are picked up too:'
      : 'These issues are already labelled. They start only if labelled again, or if you repeat this with --backfill:';
    return [watching, heading, table(alreadyLabelled.map((issue) => [issueReference(issue.key), issue.title]))].join(
      '\n',
    );
  });
}

export async function list(options: JsonOption): Promise<void> {
  const { repositories } = await connect().listRepositories({});
  await show(options, repositories, repositoryTable);
}

interface SetOptions extends JsonOption {
  agent?: string;
  image?: string | false;
  forward?: string[];
  removeForward?: string[];
  allowHost?: string[];
  removeHost?: string[];
}

export async function set(reference: string, options: SetOptions): Promise<void> {
  const { image, removeForward = [], allowHost = [], removeHost = [] } = options;
  const forwards = (options.forward ?? []).map(parseForward);
  const client = connect();
  const current = await client.getRepository({ repository: await repositoryReference(client, reference) });
  const keptForwards = without(current.portForwards, removeForward, ({ name }) => name);
  const keptHosts = without(current.allowedHosts, removeHost, (host) => host);
  const updated = await client.updateRepository({
    repository: current.id,
    image: image === undefined ? undefined : image || null,
    portForwards: [...new Map([...keptForwards, ...forwards].map((forward) => [forward.name, forward])).values()],
    allowedHosts: [...new Set([...keptHosts, ...allowHost])],
    defaultAgent: options.agent === undefined ? undefined : options.agent ? readAgent(options.agent) : null,
  });
  await show(options, updated, () => repositoryTable([updated]));
}

export async function remove(reference: string, options: JsonOption): Promise<void> {
  const client = connect();
  const repository = await repositoryReference(client, reference);
  await client.removeRepository({ repository });
  await show(options, { removed: repository }, () => `No longer watching ${repository}.`);
}

export async function setSecret(reference: string, name: string, options: JsonOption & { forAgent?: boolean }) {
  if (name.includes('=')) {
    throw new PullwrightError('invalid_input', 'Give only the name; the value comes from a prompt or standard input.');
  }
  const client = connect();
  const { id } = await client.getRepository({ repository: await repositoryReference(client, reference) });
  const value = await readSecret(name);
  const secret = await client.setRepositorySecret({ repository: id, name, value, forAgent: options.forAgent });
  await show(options, secret, () => `Stored ${secret.name} for ${audience(secret.forAgent)}.`);
}

export async function listSecrets(reference: string, options: JsonOption): Promise<void> {
  const client = connect();
  const { secrets } = await client.listRepositorySecrets({ repository: await repositoryReference(client, reference) });
  const rows = secrets.map(({ name, forAgent }) => [name, audience(forAgent)]);
  await show(options, secrets, () => (rows.length > 0 ? table([['NAME', 'FOR'], ...rows]) : 'No secrets.'));
}

export async function removeSecret(reference: string, name: string, options: JsonOption): Promise<void> {
  const client = connect();
  await client.removeRepositorySecret({ repository: await repositoryReference(client, reference), name });
  await show(options, { removed: name }, () => `Removed ${name}.`);
}

const audience = (forAgent: boolean) => (forAgent ? 'setup, checks and the agent' : 'setup and checks');

/** A misspelt name is an error: ignored, it would leave open what the administrator believes closed. */
function without<Item>(items: Item[], names: string[], nameOf: (item: Item) => string): Item[] {
  const isNamed = (item: Item, name: string) => nameOf(item).toLowerCase() === name.toLowerCase();
  const unknown = names.find((name) => !items.some((item) => isNamed(item, name)));
  if (unknown) {
    throw new PullwrightError(
      'invalid_input',
      `The repository has no "${unknown}"; \`pullwright repo list\` shows what it has.`,
    );
  }
  return items.filter((item) => !names.some((name) => isNamed(item, name)));
}

function parseForward(text: string): PortForward {
  const [, name, port, targetHost, targetPort] = text.match(/^([^=]+)=(\d+):\[?([^[\]]+)\]?:(\d+)$/) ?? [];
  const parsed = portForwardSchema.safeParse({ name, port: Number(port), targetHost, targetPort: Number(targetPort) });
  if (parsed.success) return parsed.data;
  throw new PullwrightError(
    'invalid_input',
    `"${text}" is not a port forward; write NAME=PORT:HOST:PORT, as in db=5432:127.0.0.1:5432, with a first port of 1024 or more.`,
  );
}

function repositoryTable(repositories: Repository[]): string {
  if (repositories.length === 0) return 'No repositories; add one with `pullwright repo add`.';
  const row = ({ name, forge, image, portForwards, allowedHosts }: Repository) => [
    name,
    forge,
    image,
    portForwards.map((to) => `${to.name}=${to.port}:${to.targetHost}:${to.targetPort}`).join(', ') || null,
    allowedHosts.join(', ') || null,
  ];
  return table([['NAME', 'FORGE', 'IMAGE', 'FORWARDS', 'ALLOWED HOSTS'], ...repositories.map(row)]);
}
