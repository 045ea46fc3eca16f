import { issueReference, PullwrightError, type Repository } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { repositoryReference } from '../input.js';
import { type JsonOption, show, table } from '../terminal.js';

interface Options extends JsonOption {
  linear?: string;
  allow?: string[];
  forge?: boolean;
}

export async function choose(reference: string, options: Options): Promise<void> {
  const client = connect();
  const current = await client.getRepository({ repository: await repositoryReference(client, reference) });
  const tracker = wanted(options, current.tracker);
  if (tracker === undefined) return show(options, current, () => describe(current));
  const updated = await client.setRepositoryTracker({ repository: current.id, revision: current.revision, tracker });
  await show(options, updated, () => {
    if (updated.alreadyLabelled.length === 0) return describe(updated);
    return [
      describe(updated),
      'These issues are already labelled. They start only if labelled again, or by `pullwright repo add` with --backfill:',
      table(updated.alreadyLabelled.map(({ key, title }) => [issueReference(key), title])),
    ].join('\n');
  });
}

/** Undefined where no change is asked for. What is left out stays as it is. */
function wanted({ linear, allow, forge }: Options, current: Repository['tracker']): Repository['tracker'] | undefined {
  if (linear === undefined && allow === undefined) return forge ? null : undefined;
  if (forge) throw new PullwrightError('invalid_input', 'Give --forge alone: there, write access says who counts.');
  const [project, allowed] = [linear ?? current?.project, allow ?? current?.allowed];
  if (!project) throw new PullwrightError('invalid_input', 'Name the team too, as in --linear ENG.');
  if (allowed?.length) return { kind: 'linear', project, allowed };
  throw new PullwrightError('invalid_input', 'Say whose label counts, as in --allow ada@acme.com or --allow members.');
}

function describe({ name, tracker }: Repository): string {
  if (!tracker) return `${name} takes its issues from its forge.`;
  return `${name} takes its issues from ${tracker.project} (${tracker.kind}). Whose label counts: ${tracker.allowed.join(', ')}.`;
}
