import type { Task } from '../../tasks/index.js';

export interface Finisher {
  result: Pick<Task, 'proof' | 'incomplete'>;
  /** Null without a usable review. */
  score: number | null;
  costUsd: number | null;
}

const proofOrder = ['passed', 'none', 'failed'];

/** Lower is better. With the same proof, a complete change comes first. */
const proofRank = ({ result }: Pick<Finisher, 'result'>) =>
  proofOrder.indexOf(result.proof.status) * 2 + Number(result.incomplete);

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
