import { outcomeOfChange } from '../../contract/index.js';
import type { Task } from '../../engine/tasks/index.js';

export interface Finisher {
  result: Pick<Task, 'proof' | 'incomplete' | 'concerns'>;
  /** Null without a usable review. */
  score: number | null;
  costUsd: number | null;
}

/** Lower is better: no new failure, then a complete change, then the fewest concerns, then a checked one. */
function proofRank({ result }: Pick<Finisher, 'result'>): number {
  const fails = outcomeOfChange({ ...result, incomplete: false }) === 'checks_failed';
  const tier = Number(fails) * 2 + Number(result.incomplete);
  return tier * 1000 + Math.min(result.concerns.length, 400) * 2 + Number(result.proof.status === 'none');
}

/** Only a tie among these is worth paying for reviews. */
export function bestByProof<Each extends Pick<Finisher, 'result'>>(finishers: Each[]): Each[] {
  const best = Math.min(...finishers.map(proofRank));
  return finishers.filter((finisher) => proofRank(finisher) === best);
}

/** Best first. An unknown score or cost counts as the worst, and a full tie keeps the given order. */
export function ranked<Each extends Finisher>(finishers: Each[]): Each[] {
  const cost = ({ costUsd }: Finisher) => costUsd ?? Number.MAX_VALUE;
  return finishers.toSorted(
    (one, other) =>
      proofRank(one) - proofRank(other) || (other.score ?? -1) - (one.score ?? -1) || cost(one) - cost(other),
  );
}
