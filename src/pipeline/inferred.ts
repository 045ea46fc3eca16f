import { detectAt, hasChecks, isAccepted } from '../detect/index.js';
import { type Concern, keptCommands, type TriedCommand } from '../model/index.js';
import { listed, type Observation, type Survey } from '../proof/index.js';
import type { AgentRun } from '../runs/index.js';
import type { Workflow } from '../workflow/index.js';
import { capacityWait } from './admission.js';
import { type Attempt, type Step, waitFor } from './attempt.js';
import { overlaid, runChecks } from './checks.js';
import { knownTrial, sharedTrial, workflowAfter } from './trial.js';

/** No language accepts it. */
const BROKEN_FILE = ')( This file is broken on purpose, to see whether any check runs it.\n';

/** Where the base lists no checks, gives the attempt those that can be worked out and can run. */
export const inferChecks: Step = async (attempt) => {
  const { parts, context, assignment, workflow, baseCommit } = attempt;
  if (workflow.listsValidation || workflow.inferred || assignment.target.kind === 'read_only') return null;
  const detection = await detectAt(context.mirror, baseCommit, workflow);
  const { proposal } = detection;
  if (!hasChecks(proposal)) {
    attempt.workflow = workflowAfter(workflow, { proposal, accepted: false, commands: [] });
    return null;
  }
  const accepted = await isAccepted(parts.db, context.repository.id, proposal.digest);
  const known = await knownTrial(attempt, detection, accepted);
  const wait = !known && (await capacityWait(attempt, null));
  if (wait) return waitFor(wait);
  // What the readers left out is named as it is today, even where the commands are the same.
  attempt.trial = { ...(known ?? (await sharedTrial(attempt, detection, accepted))), proposal };
  attempt.workflow = workflowAfter(workflow, attempt.trial);
  return null;
};

export const setupOf = ({ trial, workflow }: Attempt) =>
  trial && workflow.validation.length > 0
    ? keptCommands(trial).flatMap(({ kind, command }) => (kind === 'setup' ? command : []))
    : [];

/**
 * The agent's sandbox holds its credentials and may have an open network, so setup that nobody has accepted runs on the
 * agent's files beforehand, in a sandbox like that of the checks. Gives the workflow that is left for the agent's.
 */
export async function setUpApart(attempt: Attempt, run: AgentRun): Promise<Workflow> {
  const { workflow, trial, parts } = attempt;
  if (trial?.accepted || setupOf(attempt).length === 0) return workflow;
  const hooks = { ...workflow.hooks, beforeRun: null, beforeRemove: null };
  // A failure is on the timeline, and the agent may be able to work without the setup, or to mend it.
  if (!attempt.isSetUp) await parts.runs.checks({ ...run, workflow: { ...workflow, hooks, validation: [] } });
  attempt.isSetUp = true;
  return { ...workflow, hooks: { ...workflow.hooks, afterCreate: null } };
}

/**
 * A linter's pass says little when the tests cannot run. And `make test` may run only a demo: where worked-out checks
 * report no single test, the change's test files are broken on purpose, and if the checks do not notice, they do not run them.
 */
export async function testsNotRun(
  attempt: Attempt,
  { candidate, change, survey }: { candidate: string; change: Observation; survey: Survey },
): Promise<Concern[]> {
  const { trial, work } = attempt;
  if (!trial || change.checks.some(({ tests }) => tests?.length)) return [];
  const isTest = ({ kind }: TriedCommand) => kind === 'test';
  const lost = trial.commands.filter(isTest).map(({ command }) => command);
  if (lost.length > 0 && !keptCommands(trial).some(isTest)) {
    return [{ kind: 'tests_not_run', message: `No test ran, because these had to be left out: ${listed(lost)}.` }];
  }
  if (trial.accepted) return [];
  const paths = await work.workspace.existing(candidate, [...survey.newTests.keys()]);
  if (paths.length === 0) return [];
  const passes = (command: string) => change.checks[attempt.workflow.validation.indexOf(command)]?.exitCode === 0;
  const commands = keptCommands(trial)
    .filter(({ kind, command }) => (kind === 'build' || kind === 'test') && passes(command))
    .map(({ command }) => command);
  if (commands.length > 0) {
    await attempt.context.record('proof.tests_run', { message: "Seeing whether the checks run the change's tests" });
    const broken = await overlaid(attempt, candidate, candidate, new Map(paths.map((path) => [path, BROKEN_FILE])));
    const { checks } = await runChecks(attempt, broken, commands, { addConcern: async () => {} });
    if (checks.some(({ exitCode }) => exitCode !== 0)) return [];
  }
  const message = `No check runs the change's tests: ${listed(paths)}. List one that does under \`validation\` in \`.propr/workflow.yml\`.`;
  return [{ kind: 'tests_not_run', message }];
}
