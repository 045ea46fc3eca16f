/** By nearest rank, so it is always a value that was measured. */
export function percentile(values, percent) {
  return values.toSorted((one, other) => one - other)[Math.ceil((values.length * percent) / 100) - 1];
}

export const rounded = (value, digits = 2) => Number(value.toFixed(digits));

export const spread = (values) => ({ median: rounded(percentile(values, 50)), p95: rounded(percentile(values, 95)) });

/** The spread of each field of the samples. */
export function spreads(samples) {
  return Object.fromEntries(Object.keys(samples[0]).map((name) => [name, spread(samples.map((each) => each[name]))]));
}

/** Takes samples of each side in turn, each round in the opposite order, so that a drift in load hits all alike. */
export async function interleave(sides, { rounds, warmUps = 0, beforeRound }) {
  const names = Object.keys(sides);
  const samples = Object.fromEntries(names.map((name) => [name, []]));
  for (let round = -warmUps; round < rounds; round++) {
    await beforeRound?.();
    for (const name of round % 2 ? names.toReversed() : names) {
      const sample = await sides[name]();
      if (round >= 0) samples[name].push(sample);
    }
  }
  return samples;
}

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const number = (value) => value.toLocaleString('en', { maximumFractionDigits: value < 100 ? 2 : 0 });

export const cell = ({ median, p95 }) => `${number(median)} (${number(p95)})`;

export function ratioTarget(figure, value, base, most, of) {
  const ratio = value / base;
  return {
    figure,
    target: `at most ${most} × ${of}`,
    measured: `${ratio.toFixed(2)} ×`,
    value: rounded(ratio, 3),
    met: ratio <= most,
  };
}

export function markdownTable([head, ...rows]) {
  const line = (cells) =>
    `| ${cells.map((value) => (typeof value === 'number' ? number(value) : value)).join(' | ')} |`;
  return [head, head.map(() => '---'), ...rows].map(line).join('\n');
}
