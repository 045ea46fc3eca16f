import { type SecretFinding, scanForSecrets } from '../secrets/index.js';
import { matchesPaths } from '../workflow/index.js';
import { type Attempt, type Exit, failure } from './attempt.js';
import { handovers } from './handovers.js';
import { namePaths } from './work.js';

const MOST_NAMED_FINDINGS = 10;

/** The files without the agent's changes to protected paths. */
export async function publishableTree({
  work,
  workflow,
  context,
}: Attempt): Promise<{ tree: string; notes: string[] }> {
  const tree = await work.tree();
  if (workflow.protectedPaths.length === 0) return { tree, notes: [] };
  const { arranged, parent, conflicts } = work.progress;
  const before = arranged ?? parent;
  const changed = (await work.workspace.changes(before, tree)).map((change) => change.path);
  const paths = changed.filter(matchesPaths(workflow.protectedPaths));
  if (paths.length === 0) return { tree, notes: [] };
  const conflicted = paths.some((path) => conflicts.includes(path))
    ? ' Conflicts in them are for a person to resolve.'
    : '';
  const message = `Changes to protected paths were left out: ${namePaths(paths)}.${conflicted}`;
  await context.record('change.protected_paths', { paths: paths.slice(0, 100), message });
  return { tree: await work.workspace.overlay(tree, before, paths), notes: [message] };
}

export async function findSecrets(
  { work, redactor }: Attempt,
  commit: string,
  parents: string[],
): Promise<SecretFinding[]> {
  const [found, changes] = await Promise.all([
    scanForSecrets(work.workspace.addedLines(parents, commit), redactor),
    work.workspace.changes(work.progress.parent, commit),
  ]);
  // A file's name is published too.
  for (const { path, status } of changes) {
    if (status === 'added' && redactor.contains(path)) found.push({ path, line: 1, rule: 'known-secret', known: true });
  }
  return found;
}

/** Ends the task when its commit adds a secret. The files stay saved, for a retry. */
export async function holdForSecrets(attempt: Attempt, found: SecretFinding[]): Promise<Exit | null> {
  const { work, lease, context, redactor } = attempt;
  if (found.length === 0) return null;

  const blocking = lease.task.overrides.allowSecret ? found.filter((finding) => finding.known) : found;
  const shown = (blocking.length > 0 ? blocking : found).slice(0, MOST_NAMED_FINDINGS);
  const places = redactor.redact(shown.map(({ path, line, rule }) => `${path}:${line} (${rule})`).join(', '));
  if (blocking.length === 0) {
    await context.record('secret.overridden', {
      findings: shown,
      message: `Publishing past the scanner's findings: ${places}`,
    });
    return null;
  }
  await context.record('secret.detected', { findings: shown, message: `Possible secret at ${places}` });
  await work.update({ step: 'run', candidate: null, heldForSecret: true, handover: handovers.secrets(places) });
  const override = blocking.some((finding) => finding.known) ? '' : ', or add --allow-secret if it is a false alarm';
  return failure(
    `The change was kept but not pushed, because it contains what looks like a secret at ${places}; run \`pullwright task retry ${lease.task.id}\` to have the agent take it out${override}.`,
    { reason: 'secret_detected' },
  );
}
