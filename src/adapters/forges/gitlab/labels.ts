import { tolerate } from '../rest/failures.js';
import type { NumberedIssues } from '../rest/numbered.js';
import { sameName } from '../rest/wire.js';
import type { Project } from './project.js';
import type { WireIssue } from './wire.js';

/** The labels of the project and its groups that have this name in any letter case, which GitLab tells apart. */
export async function spellingsOf(project: Project, name: string): Promise<string[]> {
  const found = await project.list<{ name: string }>('/labels', { search: name, include_ancestor_groups: true });
  return [...new Set(found.map((label) => label.name))].filter((spelling) => sameName(spelling, name));
}

/** For a field that takes labels. GitLab creates those that are missing. */
export async function labelList(project: Project, names: string[]): Promise<string> {
  const spelled = [];
  for (const name of names) spelled.push((await spellingsOf(project, name))[0] ?? name);
  return spelled.join(',');
}

export function gitlabLabels(project: Project): Pick<NumberedIssues, 'ensureLabel' | 'changeLabels'> {
  return {
    ensureLabel: (name, { color, description }) =>
      project.withLock(`label ${name.toLowerCase()}`, async () => {
        if ((await spellingsOf(project, name)).length > 0) return;
        const label = { name, color: color.replace(/^#?/, '#'), description };
        await project.write('POST', '/labels', label).catch(tolerate(409));
      }),
    async changeLabels(iid, { add, remove }) {
      const { labels } = await project.get<WireIssue>('/issues/{iid}', { iid });
      const among = (names: string[], name: string) => names.some((other) => sameName(other, name));
      const added = add.filter((name) => !among(labels, name));
      const removed = labels.filter((name) => among(remove, name) && !among(add, name));
      if (added.length + removed.length === 0) return;
      await project.write('PUT', '/issues/{iid}', {
        iid,
        add_labels: (await labelList(project, added)) || undefined,
        remove_labels: removed.join(',') || undefined,
      });
    },
  };
}
