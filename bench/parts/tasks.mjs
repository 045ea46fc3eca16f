import { cell, interleave, number, percentile, ratioTarget, spreads } from '../harness/figures.mjs';
import { EDITING_AGENT, startService } from '../harness/service.mjs';
import { PHASES, prepareSides } from '../harness/sides.mjs';

const SIZES = [200, 2000, 20_000];

async function measure(scope, service, files, rounds) {
  const { task, baseline, indexed, moveBase } = await prepareSides(scope, service, files);
  async function pullwright() {
    const times = await task();
    await indexed();
    return times;
  }
  const first = await pullwright();
  const samples = await interleave({ pullwright, baseline }, { rounds, warmUps: 1, beforeRound: moveBase });
  return {
    figures: { files, first, pullwright: spreads(samples.pullwright), baseline: spreads(samples.baseline) },
    async toAgent() {
      moveBase();
      return (await pullwright()).toAgent;
    },
  };
}

export async function tasks(scope, { scaled }) {
  const service = await startService(scope);
  await service.addAgent(EDITING_AGENT);
  const sizes = [];
  for (const files of SIZES) sizes.push(await measure(scope, service, files, scaled(files > 2000 ? 12 : 40)));
  const starts = await interleave({ medium: sizes[1].toAgent, large: sizes[2].toAgent }, { rounds: scaled(8) });
  const figures = sizes.map((size) => size.figures);
  const [, medium, large] = figures;
  const pushed = ({ files, pullwright, baseline }, most) =>
    ratioTarget(
      `Submitted task → branch pushed, ${number(files)} files`,
      pullwright.total.median,
      baseline.total.median,
      most,
      'the baseline',
    );
  return {
    figures,
    targets: [
      pushed(large, 0.35),
      pushed(medium, 1),
      ratioTarget(
        "Submitted task → agent's first instruction, 20,000 files",
        percentile(starts.large, 50),
        percentile(starts.medium, 50),
        3,
        'the time with 2,000',
      ),
    ],
    table: [
      ['Files', 'Who', ...PHASES],
      ...figures.flatMap(({ files, first, pullwright, baseline }) => [
        [files, 'Pullwright', ...Object.values(pullwright).map(cell)],
        ['', 'baseline', ...Object.values(baseline).map(cell)],
        ['', "Pullwright's first task", ...Object.values(first)],
      ]),
    ],
  };
}
