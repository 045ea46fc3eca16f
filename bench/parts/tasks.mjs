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

async function measure(scope, service, files, rounds) {
  const origin = join(scope.folder(), 'origin.git');
  const { paths } = generateRepository(origin, files);
  const baseline = await prepareBaseline(scope, origin);
  const repository = await service.addRepository(origin);
  async function pullwright() {
    const task = await service.runTask(repository);
    await service.indexed(repository);
    return phases({
      startedAt: task.submittedAt,
      agentAt: agentStartOf(task),
      committedAt: timeOf(task, 'task.publishing'),
      pushedAt: timeOf(task, 'branch.pushed'),
      cleanedAt: timeOf(task, 'task.completed'),
    });
  }
  const first = await pullwright();
  const word = wordSource(3);
  let commits = 0;
  const moveBase = () => commitFiles(origin, [[paths[(++commits * 37) % files], sourceFile(word, 7)]], 'Move on');
  const sides = { pullwright, baseline: async () => phases(await baseline()) };
  const samples = await interleave(sides, { rounds, warmUps: 1, beforeRound: moveBase });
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
      ['Files', 'Who', 'To the first instruction', 'To the commit', 'Push', 'Total', 'Clean-up afterwards'],
      ...figures.flatMap(({ files, first, pullwright, baseline }) => [
        [files, 'Pullwright', ...Object.values(pullwright).map(cell)],
        ['', 'baseline', ...Object.values(baseline).map(cell)],
        ['', "Pullwright's first task", ...Object.values(first)],
      ]),
    ],
  };
}
