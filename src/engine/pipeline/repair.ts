import type { Proof } from '../../contract/index.js';
import type { Execution } from './execution.js';
import { jobTypeNamed } from './job.js';
import { isIncomplete } from './progress.js';

/** Whether the agent can be sent back to its change once more. */
export function mayRepair({ parts, work, workflow, lease }: Execution): boolean {
  const { proof, conflicts } = work.progress;
  if (jobTypeNamed(parts.jobTypes, lease.task.jobType).agentOnlyForConflicts && conflicts.length === 0) return false;
  return (
    !isIncomplete(work.progress) && lease.task.agent !== null && proof.repairRounds < workflow.limits.maxRepairRounds
  );
}

export async function startRepair({ work, context, lease }: Execution, proof: Proof, handover: string): Promise<null> {
  const repairRounds = proof.repairRounds + 1;
  await context.record('proof.repair', { round: repairRounds, message: `Repair round ${repairRounds}` });
  await work.update({ step: 'run', candidate: null, handover, proof: { ...proof, repairRounds } });
  await lease.update({ proof: work.progress.proof });
  return null;
}
