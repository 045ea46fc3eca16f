import { matchesPaths } from '../../domain/repo-config/index.js';
import { type SecretFinding, scanForSecrets } from '../../platform/secrets/index.js';
import { withoutSetupChanges } from '../runs/index.js';
import { addedText } from './added-text.js';
import { type Execution, type Exit, failure } from './execution.js';
import { handovers } from './handovers.js';
import { mayRepair, startRepair } from './repair.js';
import { namePaths } from './work.js';

interface Publishable {
  tree: string;
  notes: string[];
}

/** The files without what only setup changed, and without the agent's changes to protected paths. */
export async function publishableTree(execution: Execution): Promise<Publishable> {
  const own = await agentsOwnTree(execution);
  const { tree, notes } = await withoutProtectedPaths(execution, own.tree);
  return { tree, notes: [...own.notes, ...notes] };
}

async function agentsOwnTree({ work, context }: Execution): Promise<Publishable> {
  const { arranged, parent, setupChanges = {} } = work.progress;
  const before = arranged ?? parent;
  const { tree, paths } = await withoutSetupChanges(work.workspace, before, await work.tree(), setupChanges);
  if (paths.length === 0) return { tree, notes: [] };
  const message = `Left out, because only setup changed them: ${namePaths(paths)}.`;
  await context.record('change.setup_only', { paths: paths.slice(0, 100), message });
  // It is worth a note only where it explains why there is no change.
  return { tree, notes: tree === (await work.workspace.treeOf(before)) ? [message] : [] };
}

async function withoutProtectedPaths({ work, workflow, context }: Execution, tree: string): Promise<Publishable> {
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

export function findSecrets(
  { work, redactor, lease }: Execution,
  commit: string,
  parents: string[],
): Promise<SecretFinding[]> {
  const { workspace, progress } = work;
  return scanForSecrets(addedText(workspace, parents, commit), {
    known: redactor,
    owners: [lease.task.repositoryId, lease.task.agent ?? '', ...(progress.earlierAgents ?? [])],
    allowed: progress.allowedFindings ?? [],
    published: (texts) => workspace.findTexts(parents, texts),
  });
}

/** Sends a change that adds a secret back to the agent, or ends the task. The files stay saved, for a retry. */
export async function holdForSecrets(execution: Execution, found: SecretFinding[]): Promise<Exit | null> {
  const { work, lease, context } = execution;
  if (found.length === 0) return null;

  const findings = found.map(({ fingerprint: _, ...finding }, index) => ({ number: index + 1, ...finding }));
  const places = findings.map(({ number, path, line, rule }) => `[${number}] ${path}:${line} (${rule})`).join(', ');
  await context.record('secret.detected', { findings, message: `Possible secret at ${places}` });
  const handover = handovers.secrets(places);
  if (mayRepair(execution)) return startRepair(execution, work.progress.proof, handover);

  await work.update({ step: 'run', candidate: null, heldForSecret: true, heldFindings: found, handover });
  return failure(
    `The change was kept but not pushed, because it contains what looks like a secret at ${places}; run \`pullwright task retry ${lease.task.id}\` to have the agent take it out${overrideAdvice(found)}.`,
    { reason: 'secret_detected' },
  );
}

function overrideAdvice(found: SecretFinding[]): string {
  if (found.some(({ kind }) => kind === 'credential')) return '';
  const all = found.every(({ kind }) => kind === 'rule') ? ', or --allow-secret for all of these' : '';
  return `, or add --allow-finding NUMBER for a false alarm${all}`;
}
