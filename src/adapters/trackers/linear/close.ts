import { type LinearApi, PAGE_INFO, type Page, present } from './api.js';
import { readIssue, toIssue } from './issues.js';

const STATES = `query States($id: String!, $first: Int, $after: String) {
  team(id: $id) { states(first: $first, after: $after) { nodes { id type position } ${PAGE_INFO} } }
}`;
const MOVE = `mutation MoveIssue($id: String!, $input: IssueUpdateInput!) {
  issueUpdate(id: $id, input: $input) { success }
}`;

/** Cancels it where the team can, so that it does not count as work done. Teams name their statuses as they like. */
export async function closeIssue(api: LinearApi, key: string): Promise<void> {
  const issue = await readIssue(api, key);
  if (!toIssue(issue).open) return;
  type Data = { team: { states: Page<{ id: string; type: string; position: number }> } | null };
  const states = await api.all(STATES, { id: issue.team.id }, (data: Data) => present(data.team, key).states);
  states.sort((one, other) => one.position - other.position);
  const firstOf = (wanted: string) => states.find(({ type }) => type === wanted);
  const state = present(firstOf('canceled') ?? firstOf('completed') ?? null, `a status that closes ${key}`);
  await api.change(MOVE, { id: issue.id, input: { stateId: state.id } });
}
