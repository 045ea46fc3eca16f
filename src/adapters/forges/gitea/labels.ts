import { PullwrightError } from '../../../contract/index.js';
import { tolerate } from '../rest/failures.js';
import type { NumberedIssues } from '../rest/numbered.js';
import type { Scope } from '../rest/scope.js';
import { sameName, type WireLabel } from '../rest/wire.js';

interface Labelling extends Pick<NumberedIssues, 'ensureLabel' | 'changeLabels'> {
  /** Creates those that are missing. */
  labelIds(names: string[]): Promise<number[]>;
}

const DEFAULT_STYLE = { color: 'ededed', description: '' };

/** Gitea matches label names exactly, allows duplicates, and answers 200 to adding one that it does not know. */
export function giteaLabels(scope: Scope): Labelling {
  const named = (labels: WireLabel[], name: string) => labels.filter((label) => sameName(label.name, name));
  const ownLabels = () => scope.list<WireLabel>('/labels');
  /** Null when the token's scopes hide them. */
  const organisationLabels = () =>
    scope.api.list<WireLabel>('/orgs/{org}/labels', { org: scope.owner }).catch(tolerate(403, 404));

  const labelId = (name: string, style: typeof DEFAULT_STYLE) =>
    scope.withLock(`label ${name.toLowerCase()}`, async () => {
      const existing = named(await ownLabels(), name)[0] ?? named((await organisationLabels()) ?? [], name)[0];
      const color = `#${style.color.replace(/^#/, '')}`;
      return (existing ?? (await scope.write<WireLabel>('POST', '/labels', { name, ...style, color }))).id;
    });

  const labelIds = (names: string[]) => Promise.all(names.map((name) => labelId(name, DEFAULT_STYLE)));

  return {
    labelIds,
    async ensureLabel(name, style) {
      await labelId(name, style);
    },
    async changeLabels(number, { add, remove }) {
      const current = (await scope.get<WireLabel[] | null>('/issues/{number}/labels', { number })) ?? [];
      const missing = add.filter((name) => named(current, name).length === 0);
      if (missing.length > 0) {
        const labels = await labelIds(missing);
        const now = await scope.write<WireLabel[]>('POST', '/issues/{number}/labels', { number, labels });
        const dropped = missing.find((name) => named(now, name).length === 0);
        if (dropped)
          throw new PullwrightError('forge_rejected', `Gitea did not add the label ${dropped}; check its settings.`);
      }
      const unwanted = remove.filter((name) => !add.some((added) => sameName(added, name)));
      for (const { id } of unwanted.flatMap((name) => named(current, name))) {
        await scope.write('DELETE', '/issues/{number}/labels/{id}', { number, id });
      }
    },
  };
}
