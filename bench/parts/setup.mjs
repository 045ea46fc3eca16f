import { cell, ratioTarget, spread } from '../harness/figures.mjs';
import { installableProject } from '../harness/project.mjs';
import { agentStartOf, startService } from '../harness/service.mjs';
import { commitFiles } from '../repositories.mjs';

/** The agent fails unless the dependencies are really there. */
const AGENT = 'date +%s%3N; date +%s%N >> NOTES.md; node_modules/.bin/tsc --version > /dev/null';

export async function setup(scope, { scaled }) {
  const { origin, serviceEnv } = await installableProject(scope, []);
  const service = await startService(scope, { env: serviceEnv });
  await service.addAgent(AGENT);
  const repository = await service.addRepository(origin);
  const times = [];
  for (let round = 0; round <= scaled(5); round++) {
    const task = await service.runTask(repository);
    times.push(agentStartOf(task) - task.submittedAt);
    await service.indexed(repository);
    commitFiles(origin, [['src/moved.ts', `// ${round}\n`]], 'Move on');
  }
  const [first, later] = [times[0], spread(times.slice(1))];
  const figure = "Submitted task → agent's first instruction, this project with `after_create`, a later task";
  return {
    figures: { first, later },
    targets: [ratioTarget(figure, later.median, first, 0.2, 'the first')],
    table: [
      ['Task', 'To the first instruction'],
      ['the first', first],
      ['a later one', cell(later)],
    ],
  };
}
