const Z_95 = 1.959964;

/** Wilson's interval, which stays honest for few trials and for shares near 0 or 1. */
export function confidenceInterval(successes: number, trials: number): { low: number; high: number } {
  const centre = successes + Z_95 ** 2 / 2;
  const margin = Z_95 * Math.sqrt((successes * (trials - successes)) / trials + Z_95 ** 2 / 4);
  const scale = trials + Z_95 ** 2;
  return {
    low: successes === 0 ? 0 : (centre - margin) / scale,
    high: successes === trials ? 1 : (centre + margin) / scale,
  };
}

/** The exact, two-sided sign test: how likely equal agents are to split the commits that only one solved so unevenly. */
export function chanceOfSplit(wins: number, losses: number): number {
  const count = wins + losses;
  let [term, tail] = [0.5 ** count, 0];
  for (let fewer = 0; fewer <= Math.min(wins, losses); fewer++) {
    tail += term;
    term *= (count - fewer) / (fewer + 1);
  }
  return Math.min(1, 2 * tail);
}

export function median(values: number[]): number | null {
  const sorted = values.toSorted((one, other) => one - other);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? null : (low + high) / 2;
}
