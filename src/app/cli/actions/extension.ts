import { z } from 'zod';
import {
  type Client,
  type ExtensionProfile,
  type ExtensionProfileInput,
  type ExtensionServer,
  MAX_REQUEST_BYTES,
  PullwrightError,
  profileInputOf,
} from '../../../contract/index.js';
import { connect } from '../connection.js';
import { decodeText, readSecret } from '../input.js';
import { readSmallFile } from '../small-file.js';
import { type JsonOption, show, table } from '../terminal.js';

export async function findProfile(client: Client, reference: string): Promise<ExtensionProfile> {
  const { profiles } = await client.listExtensionProfiles({});
  const found = profiles.find(
    ({ profileId, name }) => profileId === reference || name.toLowerCase() === reference.toLowerCase(),
  );
  if (found) return found;
  const remedy = '`pullwright extension list` shows them';
  throw new PullwrightError('not_found', `There is no extension profile "${reference}"; ${remedy}.`);
}

export async function list(options: JsonOption): Promise<void> {
  const { profiles } = await connect().listExtensionProfiles({});
  await show(options, profiles, () =>
    profiles.length > 0
      ? revisionTable(profiles)
      : 'There are no profiles; make one with `pullwright extension add FILE`.',
  );
}

export async function get(reference: string, options: JsonOption): Promise<void> {
  await show(options, await findProfile(connect(), reference), profileText);
}

export async function add(file: string, options: JsonOption): Promise<void> {
  await show(options, await connect().createExtensionProfile(await readFields(file)), profileText);
}

export async function update(reference: string, file: string, options: JsonOption): Promise<void> {
  await save(reference, await readFields(file), options);
}

export const setEnabled = (reference: string, enabled: boolean, options: JsonOption) =>
  save(reference, { enabled }, options);

export async function token(reference: string, server: string, options: JsonOption & { remove?: boolean }) {
  const client = connect();
  const { profileId: id, revision } = await findProfile(client, reference);
  const bearerToken = options.remove ? null : await readSecret(`The token of ${server}`);
  await show(options, await client.replaceExtensionSecret({ id, revision, server, bearerToken }), profileText);
}

export async function history(reference: string, options: JsonOption): Promise<void> {
  const client = connect();
  // A deleted profile is known only by its id.
  const id = z.uuid().safeParse(reference).data ?? (await findProfile(client, reference)).profileId;
  await show(options, (await client.listExtensionRevisions({ id })).revisions, revisionTable);
}

export async function check(reference: string, options: JsonOption): Promise<void> {
  const client = connect();
  const { servers } = await client.checkExtensionProfile({ id: (await findProfile(client, reference)).profileId });
  const rows = servers.map(({ name, reachable }) => [name, reachable ? 'reachable' : 'not reachable']);
  await show(options, servers, () => table(rows) || 'The profile has no enabled HTTPS server.');
  if (servers.some(({ reachable }) => !reachable)) process.exitCode = 1;
}

export async function remove(reference: string, options: JsonOption): Promise<void> {
  const client = connect();
  const { profileId: id, name } = await findProfile(client, reference);
  await show(options, await client.deleteExtensionProfile({ id }), () => `Deleted the profile ${name}.`);
}

export async function catalog(options: JsonOption): Promise<void> {
  const { entries } = await connect().listExtensionCatalog({});
  const rows = entries.map(({ id, capability, secrets, digest, tools }) => [
    ...[id, capability, `${secrets.count}${secrets.configured ? '' : ', not all set'}`],
    ...[digest, tools.join(', ')],
  ]);
  await show(options, entries, () =>
    rows.length > 0 ? table([['ID', 'CAPABILITY', 'SECRETS', 'DIGEST', 'TOOLS'], ...rows]) : 'The catalog is empty.',
  );
}

async function save(reference: string, changes: Partial<ExtensionProfileInput>, options: JsonOption): Promise<void> {
  const client = connect();
  const profile = await findProfile(client, reference);
  const input = { ...profileInputOf(profile), ...changes, id: profile.profileId, revision: profile.revision };
  await show(options, await client.saveExtensionProfile(input), profileText);
}

/** The service checks the fields. */
async function readFields(file: string): Promise<ExtensionProfileInput> {
  const text = decodeText(await readSmallFile(file, MAX_REQUEST_BYTES), file);
  try {
    return z.looseObject({}).parse(JSON.parse(text)) as ExtensionProfileInput;
  } catch {
    // The parser's own message quotes the file, which may hold a token.
    throw new PullwrightError('invalid_input', `${file} is not a JSON object; write one, such as {"name": "docs"}.`);
  }
}

function revisionTable(profiles: ExtensionProfile[]): string {
  const rows = profiles.map(({ name, revision, enabled, deletedAt, servers, skills, savedAt, actorId }) => [
    ...[name, revision, deletedAt ? 'deleted' : enabled ? 'enabled' : 'disabled'],
    ...[servers.length, skills.length, savedAt, actorId],
  ]);
  return table([['NAME', 'REVISION', 'STATE', 'SERVERS', 'SKILLS', 'SAVED', 'BY'], ...rows]);
}

function profileText(profile: ExtensionProfile): string {
  return table([
    ['Profile', `${profile.name} (${profile.profileId})`],
    ['Revision', `${profile.revision}, ${profile.enabled ? 'enabled' : 'disabled'}`],
    ['Agents', profile.agents.join(', ') || 'any Claude or Codex agent'],
    ['Repositories', profile.repositoryIds.join(', ') || 'all'],
    ...profile.servers.map((server) => ['Server', serverText(server)]),
    ...profile.skills.map(({ id }) => ['Skill', id]),
  ]);
}

function serverText(server: ExtensionServer): string {
  const facts = [server.kind === 'https' ? server.url : `catalog entry ${server.catalogId}`, server.capability];
  if (!server.enabled) facts.push('disabled');
  if (server.kind === 'https' && server.authentication.fields.length > 0) {
    facts.push(server.authentication.configured ? 'token set' : 'token missing');
  }
  return `${server.name} (${facts.join(', ')}): ${server.tools.join(', ')}`;
}
