import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prepareBaseline } from '../harness/baseline.mjs';
import { cell, interleave, number, percentile, ratioTarget, spreads } from '../harness/figures.mjs';
import { agentStartOf, EDITING_AGENT, startService, timeOf } from '../harness/service.mjs';
import { commitFiles, generateRepository, sourceFile, wordSource } from '../repositories.mjs';

const SIZES = [200, 2000, 20_000];

const phases = ({ startedAt, agentAt, committedAt, pushedAt, cleanedAt }) => ({
  toAgent: agentAt - startedAt,
  commit: committedAt - agentAt,
  push: pushedAt - committedAt,
  total: pushedAt - startedAt,
  cleanUp: cleanedAt - pushedAt,
});

/** Makes the commits beforehand, since making one would be a rest. Each function moves `main` to the next. */
function preparedCommits(origin, commit, count) {
  const ref = join(origin, 'refs/heads/main');
  const start = readFileSync(ref);
  const heads = Array.from({ length: count }, () => {
    commit();
    return readFileSync(ref);
  });
  const moveTo = (head) => {
    writeFileSync(`${ref}.lock`, head);
    renameSync(`${ref}.lock`, ref);
  };
  moveTo(start);
  return heads.map((head) => () => moveTo(head));
}

async function measure(scope, service, files, rounds) {
  const origin = join(scope.folder(), 'origin.git');
  const { paths } = generateRepository(origin, files);
  const baseline = await prepareBaseline(scope, origin);
  const repository = await service.addRepository(origin);
  async function runTask() {
    const task = await service.runTask(repository);
    return phases({
      startedAt: task.submittedAt,
      agentAt: agentStartOf(task),
      committedAt: timeOf(task, 'task.publishing'),
      pushedAt: timeOf(task, 'branch.pushed'),
      cleanedAt: timeOf(task, 'task.completed'),
    });
  }
  async function pullwright() {
    const times = await runTask();
    await service.indexed(repository);
    return times;
  }
  const first = await pullwright();
  const word = wordSource(3);
  let commits = 0;
  const moveBase = () => commitFiles(origin, [[paths[(++commits * 37) % files], sourceFile(word, 7)]], 'Move on');
  const sides = { pullwright, baseline: async () => phases(await baseline()) };
  const samples = await interleave(sides, { rounds, warmUps: 1, beforeRound: moveBase });
  return {
    figures: { files, first, pullwright: spreads(samples.pullwright), baseline: spreads(samples.baseline) },
    /** Each side in a series of its own, with no rest in it. The first of a series follows a rest, and is not counted. */
    async backToBack(length) {
      const series = (run) => async () => {
        const commits = preparedCommits(origin, moveBase, length + 1);
        const times = [];
        for (const publish of commits) {
          publish();
          times.push(await run());
        }
        await service.indexed(repository);
        return times.slice(1);
      };
      const both = { pullwright: series(runTask), baseline: series(sides.baseline) };
      const all = await interleave(both, { rounds: 2 });
      return { pullwright: spreads(all.pullwright.flat()), baseline: spreads(all.baseline.flat()) };
    },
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
  const backToBack = await sizes[2].backToBack(scaled(6));
  const figures = sizes.map((size) => size.figures);
  const [, medium, large] = figures;
  const pushed = ({ files, pullwright, baseline }, most, how = '') =>
    ratioTarget(
      `Submitted task → branch pushed, ${number(files)} files${how}`,
      pullwright.total.median,
      baseline.total.median,
      most,
      'the baseline',
    );
  return {
    figures: { sizes: figures, backToBack },
    targets: [
      pushed(large, 0.35),
      pushed({ ...large, ...backToBack }, 0.35, ', each submitted as the last one ends'),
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
      ['Files', 'Who', 'To the first instruction', 'To the commit', 'Push', 'Total', 'Clean-up afterwards'],
      ...figures.flatMap(({ files, first, pullwright, baseline }) => [
        [files, 'Pullwright', ...Object.values(pullwright).map(cell)],
        ['', 'baseline', ...Object.values(baseline).map(cell)],
        ['', "Pullwright's first task", ...Object.values(first)],
      ]),
      ['20,000, back to back', 'Pullwright', ...Object.values(backToBack.pullwright).map(cell)],
      ['', 'baseline', ...Object.values(backToBack.baseline).map(cell)],
    ],
  };
}
