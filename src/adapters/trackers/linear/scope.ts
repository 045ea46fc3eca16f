import { PullwrightError } from '../../../contract/index.js';
import { type LinearApi, PAGE_INFO, type Page, present } from './api.js';
import { sameName } from './wire.js';

/** The issues of a team, or those of them that are in one project. */
export interface Scope {
  /** `ENG` or `ENG/Checkout`, as Linear spells them. */
  name: string;
  teamId: string;
  projectId: string | null;
}

const TEAMS = 'query Teams($filter: TeamFilter) { teams(filter: $filter, first: 1) { nodes { id key } } }';
const PROJECTS = `query Projects($id: String!, $first: Int, $after: String) {
  team(id: $id) { projects(first: $first, after: $after) { nodes { id name } ${PAGE_INFO} } }
}`;

export function splitScope(text: string): { teamKey: string; project: string | null } {
  const [team = '', ...rest] = text.split('/');
  return { teamKey: team.trim().toUpperCase(), project: rest.length > 0 ? rest.join('/').trim() : null };
}

export async function findScope(api: LinearApi, text: string): Promise<Scope> {
  const { teamKey, project } = splitScope(text);
  const filter = { key: { eq: teamKey } };
  const [team] = (await api.request<{ teams: Page<{ id: string; key: string }> }>(TEAMS, { filter })).teams.nodes;
  if (!team) {
    const remedy = 'give the letters that its issues start with, such as ENG, and check that LINEAR_API_KEY can see it';
    throw new PullwrightError('forge_not_found', `Linear has no team with the key "${teamKey}"; ${remedy}.`);
  }
  if (project === null) return { name: team.key, teamId: team.id, projectId: null };

  type Data = { team: { projects: Page<{ id: string; name: string }> } | null };
  const projects = await api.all(PROJECTS, { id: team.id }, (data: Data) => present(data.team, team.key).projects);
  const [found, another] = projects.filter(({ name }) => sameName(name, project));
  if (!found || another) {
    const problem = found
      ? `has several projects called "${project}"; rename one`
      : `has no project called "${project}"; map the repository with the project's present name`;
    throw new PullwrightError('forge_not_found', `Linear's team ${team.key} ${problem}.`);
  }
  return { name: `${team.key}/${found.name}`, teamId: team.id, projectId: found.id };
}
