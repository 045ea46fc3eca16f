import { breakInProse } from '../../../platform/markdown/index.js';
import { tolerate } from './failures.js';
import type { Scope } from './scope.js';
import { sameName } from './wire.js';

const SCOPED_NAME = /@([\w.-]+)\/([\w.-]*\w)/g;

/** Null where the forge will not tell. */
async function teamsOf(scope: Scope): Promise<string[] | null> {
  type Team = { name: string; slug?: string };
  // Only GitHub says what kind of account the owner is, and it pings any team of an organisation.
  const { owner } = await scope.get<{ owner?: { type?: string } }>('');
  if (owner?.type === 'User') return [];
  // Gitea pings those with access to the repository, and answers 405 where the owner is a person.
  const list = owner?.type
    ? scope.api.list<Team>('/orgs/{org}/teams', { org: scope.owner })
    : scope.get<Team[]>('/teams').catch((error) => tolerate(405)(error) ?? []);
  return (await list.catch(tolerate(403, 404)))?.map(({ name, slug }) => slug ?? name) ?? null;
}

/**
 * `@acme/ui` is a package, unless `acme` owns the repository and has a team `ui`: only then is it disarmed. A mention
 * that the `earlier` text had was made by a person, and pings nobody a second time.
 */
export async function withoutTeamMentions(scope: Scope, markdown: string, earlier = ''): Promise<string> {
  const candidates = [...markdown.matchAll(SCOPED_NAME)].filter(
    ([name, owner = '']) => sameName(owner, scope.owner) && !earlier.includes(name),
  );
  if (candidates.length === 0) return markdown;
  const teams = await teamsOf(scope);
  const pinging = candidates.filter(([, , name = '']) => teams?.some((team) => sameName(team, name)) ?? true);
  const names = [...new Set(pinging.map(([name]) => name.replaceAll('.', '\\.')))];
  return names.length > 0 ? breakInProse(markdown, [new RegExp(`(?:${names.join('|')})(?![\\w-])`, 'g')]) : markdown;
}
