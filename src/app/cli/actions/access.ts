import { type Client, type Member, OWNER_ID, PullwrightError, type Role } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { repositoryReference } from '../input.js';
import { type JsonOption, printableJson, say, show, table } from '../terminal.js';

interface MemberOptions extends JsonOption {
  name?: string;
  role?: Role;
  repo?: string[];
}

async function findMember(client: Client, reference: string): Promise<Member> {
  const { members } = await client.listMembers({});
  const wanted = reference.trim().toLowerCase();
  const named = members.filter(({ name, account }) =>
    [name, account?.login].some((each) => each?.toLowerCase() === wanted),
  );
  const [member, another] = members.some(({ id }) => id === wanted) ? members.filter(({ id }) => id === wanted) : named;
  if (member && !another) return member;
  const problem = member ? `Several members are called ${reference}` : `There is no member ${reference}`;
  throw new PullwrightError('not_found', `${problem}; \`pullwright member list\` shows the ids.`);
}

const referencesOf = (client: Client, repos: string[] | undefined) =>
  repos && Promise.all(repos.map((repo) => repositoryReference(client, repo)));

export async function signIn(reference: string | undefined, options: JsonOption): Promise<void> {
  const client = connect();
  const member = reference ? await findMember(client, reference) : (await client.getSession({})).member;
  const link = await client.createSignInLink({ id: member?.id ?? OWNER_ID });
  say(`This link signs ${member?.name} in, once and within an hour.`);
  await show(options, link, ({ url }) => url);
}

export async function listMembers(options: JsonOption): Promise<void> {
  const client = connect();
  const [{ members }, { repositories }] = await Promise.all([client.listMembers({}), client.listRepositories({})]);
  const row = ({ id, name, role, account, repositoryIds }: Member) => {
    const names = repositories.filter((each) => repositoryIds.includes(each.id)).map((each) => each.name);
    const sees = role === 'administrator' ? 'all' : names.join(', ') || 'none';
    return [id, name, role, account && `${account.forge}:${account.login}`, sees];
  };
  await show(options, members, () => table([['ID', 'NAME', 'ROLE', 'ACCOUNT', 'REPOSITORIES'], ...members.map(row)]));
}

export async function invite(name: string, { role, repo, ...options }: MemberOptions): Promise<void> {
  const client = connect();
  const invitation = await client.createInvitation({ name, role, repositories: await referencesOf(client, repo) });
  say(`Send this link to ${invitation.name}. It works once, until ${invitation.expiresAt}.`);
  await show(options, invitation, ({ url }) => url);
}

export async function listInvitations(options: JsonOption): Promise<void> {
  const { invitations } = await connect().listInvitations({});
  const rows = invitations.map(({ id, name, role, expiresAt }) => [id, name, role, expiresAt]);
  await show(options, invitations, () => table([['ID', 'NAME', 'ROLE', 'EXPIRES'], ...rows]));
}

export async function uninvite(id: string, options: JsonOption): Promise<void> {
  await connect().revokeInvitation({ id });
  await show(options, { removed: id }, () => 'The invitation is withdrawn.');
}

export async function updateMember(reference: string, { name, role, repo, ...options }: MemberOptions): Promise<void> {
  const client = connect();
  const { id } = await findMember(client, reference);
  const member = await client.updateMember({ id, name, role, repositories: await referencesOf(client, repo) });
  const status =
    member.role === 'member' ? `a member; repositories: ${member.repositoryIds.length}` : 'an administrator';
  await show(options, member, () => `${member.name} is ${status}.`);
}

export async function removeMember(reference: string, options: JsonOption): Promise<void> {
  const client = connect();
  const { id, name } = await findMember(client, reference);
  await client.removeMember({ id });
  await show(options, { removed: id }, () => `${name} is no longer a member.`);
}

export async function createToken(name: string, options: JsonOption & { readOnly?: boolean; expiresIn?: number }) {
  const token = await connect().createToken({ name, readOnly: options.readOnly, expiresInDays: options.expiresIn });
  say('Keep this token now, for instance as PROPR_API_TOKEN; it cannot be shown again.');
  await show(options, token, ({ secret }) => secret);
}

export async function listTokens(options: JsonOption): Promise<void> {
  const { tokens } = await connect().listTokens({});
  const rows = tokens.map((each) => [
    each.id,
    each.name,
    each.readOnly ? 'read' : 'all',
    each.lastUsedAt,
    each.expiresAt,
  ]);
  await show(options, tokens, () => table([['ID', 'NAME', 'ACCESS', 'LAST USED', 'EXPIRES'], ...rows]));
}

export async function revokeToken(id: string, options: JsonOption): Promise<void> {
  await connect().revokeToken({ id });
  await show(options, { removed: id }, () => 'The token is revoked.');
}

export async function audit({ limit, before, ...options }: JsonOption & { limit?: number; before?: number }) {
  const { events, next } = await connect().listAuditEvents({ limit, before });
  const rows = events.map(({ at, actor, action, details }) => [at, actor, action, printableJson(details)]);
  await show(options, events, () => table([['TIME', 'WHO', 'ACTION', 'DETAILS'], ...rows]));
  if (next) say(`There are older ones; add --before ${next}.`);
}
