import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cell, interleave, ratioTarget, spreads } from '../harness/figures.mjs';
import { EDITING_AGENT, startService } from '../harness/service.mjs';
import { PHASES, prepareSides } from '../harness/sides.mjs';

/** Makes the commits beforehand, since making one would be a rest. Each function moves `main` to the next. */
function preparedCommits({ origin, moveBase }, count) {
  const ref = join(origin, 'refs/heads/main');
  const start = readFileSync(ref);
  const heads = Array.from({ length: count }, () => {
    moveBase();
    return readFileSync(ref);
  });
  const moveTo = (head) => {
    writeFileSync(`${ref}.lock`, head);
    renameSync(`${ref}.lock`, ref);
  };
  moveTo(start);
  return heads.map((head) => () => moveTo(head));
}

export async function series(scope, { scaled }) {
  const service = await startService(scope);
  await service.addAgent(EDITING_AGENT);
  const sides = await prepareSides(scope, service, 20_000);
  /** The first run follows a rest, and is not counted. */
  const withoutRest = (run) => async () => {
    const times = [];
    for (const moveBase of preparedCommits(sides, scaled(6) + 1)) {
      moveBase();
      times.push(await run());
    }
    await sides.indexed();
    return times.slice(1);
  };
  const both = { pullwright: withoutRest(sides.task), baseline: withoutRest(sides.baseline) };
  const samples = await interleave(both, { rounds: 2 });
  const [pullwright, baseline] = [samples.pullwright, samples.baseline].map((all) => spreads(all.flat()));
  const figure = 'Submitted task → branch pushed, 20,000 files, each submitted as the last one ends';
  return {
    figures: { pullwright, baseline },
    targets: [ratioTarget(figure, pullwright.total.median, baseline.total.median, 0.35, 'the baseline')],
    table: [
      ['Who', ...PHASES],
      ['Pullwright', ...Object.values(pullwright).map(cell)],
      ['baseline', ...Object.values(baseline).map(cell)],
    ],
  };
}
