import { keptCommands } from '../../contract/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import { detectAt, hasChecks, isAccepted } from '../detect/index.js';
import type { AgentRun } from '../runs/index.js';
import { capacityWait } from './admission.js';
import { type Execution, type Step, waitFor } from './execution.js';
import { knownTrial, sharedTrial, workflowAfter } from './trial.js';

/** What setup gives later commands outside the workspace. It travels in a folder that is never committed. */
const IN_HOME = '.local/bin .local/lib .propr-env .propr-path';
const PARCEL = '.propr/cache/setup-home.tar';
const PACK = `mkdir -p .propr/cache; tar --ignore-failed-read -cf ${PARCEL} -C ~ ${IN_HOME} 2>/dev/null`;
const UNPACK = `tar -xf ${PARCEL} -C ~ ${IN_HOME} 2>/dev/null || true`;

/** Where the base lists no checks, gives the attempt those that can be worked out and can run. */
export const inferChecks: Step = async (execution) => {
  const { parts, context, assignment, workflow, baseCommit } = execution;
  if (workflow.listsValidation || workflow.inferred || assignment.target.kind === 'read_only') return null;
  const detection = await detectAt(context.mirror, baseCommit, workflow);
  const { proposal } = detection;
  if (!hasChecks(proposal)) {
    execution.workflow = workflowAfter(workflow, { proposal, accepted: false, commands: [] });
    return null;
  }
  const accepted = await isAccepted(parts.db, context.repository.id, proposal.digest);
  const known = await knownTrial(execution, detection, accepted);
  const wait = !known && (await capacityWait(execution, null));
  if (wait) return waitFor(wait);
  // What the readers left out is named as it is today, even where the commands are the same.
  execution.trial = { ...(known ?? (await sharedTrial(execution, detection, accepted))), proposal };
  execution.workflow = workflowAfter(workflow, execution.trial);
  return null;
};

export const setupOf = ({ trial, workflow }: Execution) =>
  trial && workflow.validation.length > 0
    ? keptCommands(trial).flatMap(({ kind, command }) => (kind === 'setup' ? command : []))
    : [];

/**
 * The agent's sandbox holds its credentials and may have an open network, so setup that nobody has accepted runs on the
 * agent's files beforehand, in a sandbox like that of the checks. Gives the workflow that is left for the agent's.
 */
export async function setUpApart(execution: Execution, run: AgentRun): Promise<Workflow> {
  const { workflow, trial, parts } = execution;
  if (trial?.accepted || setupOf(execution).length === 0) return workflow;
  const hooks = { ...workflow.hooks, beforeRun: null, beforeRemove: null };
  // A failure is on the timeline, and the agent may be able to work without the setup, or to mend it.
  if (!execution.isSetUp) await parts.runs.checks({ ...run, workflow: { ...workflow, hooks, validation: [PACK] } });
  execution.isSetUp = true;
  const beforeRun = [UNPACK, workflow.hooks.beforeRun ?? ''].join('\n');
  return { ...workflow, hooks: { ...workflow.hooks, afterCreate: null, beforeRun } };
}
