import type { PushRefused } from '../../adapters/git/index.js';
import { NO_PROOF } from '../tasks/index.js';
import { type Execution, type Exit, failure } from './execution.js';
import { handovers } from './handovers.js';
import { mayRepair, startRepair } from './repair.js';

const MAX_NAMED_FILES = 5;

/** Sends the work back to the step that can cure the refusal, so that neither this task nor a retry repeats it. */
export async function afterRefusal(execution: Execution, commit: string, refusal: PushRefused): Promise<Exit | null> {
  const { work, context, redactor } = execution;
  await context.record('push.refused', { commit, message: refusal.message });
  execution.finishProof = null;
  if (refusal.cure === 'commit') await work.update({ step: 'prove' });
  if (refusal.cure === 'files') {
    const { proof, summary } = work.progress;
    const handover = redactor.redact(handovers.refused(refusal.reason, await largestFiles(execution), summary));
    const unproved = { ...NO_PROOF, repairRounds: proof.repairRounds };
    if (mayRepair(execution)) return startRepair(execution, unproved, handover);
    await work.update({ step: 'run', candidate: null, interruption: null, handover });
  }
  return failure(refusal.message);
}

/** Some forges name a file only by its object id, or not at all. */
async function largestFiles({ work }: Execution): Promise<string[]> {
  const tree = await work.tree();
  const changed = new Set((await work.workspace.changes(work.progress.parent, tree)).map(({ path }) => path));
  return (await work.workspace.listFiles(tree))
    .filter(({ path }) => changed.has(path))
    .sort((one, other) => other.size - one.size)
    .slice(0, MAX_NAMED_FILES)
    .map(({ path, size }) => `${path} (${size} bytes)`);
}
