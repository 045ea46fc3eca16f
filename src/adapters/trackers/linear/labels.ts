import { hasCode } from '../../../contract/index.js';
import { type LinearApi, PAGE_INFO, type Page } from './api.js';
import { readIssue } from './issues.js';
import { sameName, type WireLabel } from './wire.js';

const NAMED = `query Labels($filter: IssueLabelFilter, $first: Int, $after: String) {
  issueLabels(filter: $filter, first: $first, after: $after) { nodes { id name team { id } } ${PAGE_INFO} }
}`;
const CREATE = `mutation CreateLabel($input: IssueLabelCreateInput!) {
  issueLabelCreate(input: $input) { success issueLabel { id } }
}`;
const ADD = 'mutation AddLabel($id: String!, $label: String!) { issueAddLabel(id: $id, labelId: $label) { success } }';
const REMOVE = `mutation RemoveLabel($id: String!, $label: String!) {
  issueRemoveLabel(id: $id, labelId: $label) { success }
}`;

/** A team can use its own labels, and the workspace's, which have no team. */
async function findLabel(api: LinearApi, teamId: string, name: string): Promise<string | undefined> {
  type Data = { issueLabels: Page<WireLabel & { team: { id: string } | null }> };
  const labels = await api.all(NAMED, { filter: { name: { eqIgnoreCase: name } } }, (data: Data) => data.issueLabels);
  return labels.find(({ team }) => team === null || team.id === teamId)?.id;
}

/** Gives the label's id. */
export function ensureLabel(api: LinearApi, teamId: string, name: string, style: object = {}): Promise<string> {
  return api.inTurn(`label ${teamId} ${name.toLowerCase()}`, async () => {
    const known = await findLabel(api, teamId, name);
    if (known) return known;
    try {
      const input = { ...style, name, teamId };
      return (await api.change<{ issueLabel: { id: string } }>(CREATE, { input })).issueLabel.id;
    } catch (error) {
      // Another process may have created it meanwhile.
      const created = hasCode(error, 'forge_rejected') && (await findLabel(api, teamId, name));
      if (created) return created;
      throw error;
    }
  });
}

/** One label at a time: setting the whole list would undo what a person changes meanwhile. */
export async function changeLabels(api: LinearApi, key: string, { add, remove }: { add: string[]; remove: string[] }) {
  const { id, team, labels } = await readIssue(api, key);
  const isIn = (names: string[], name: string) => names.some((other) => sameName(other, name));
  const present = labels.nodes.map(({ name }) => name);
  for (const label of labels.nodes) {
    if (isIn(remove, label.name) && !isIn(add, label.name)) await api.change(REMOVE, { id, label: label.id });
  }
  for (const name of add) {
    if (!isIn(present, name)) await api.change(ADD, { id, label: await ensureLabel(api, team.id, name) });
  }
}
