import { join } from 'node:path';
import { commitFiles, generateRepository, sourceFile, wordSource } from '../repositories.mjs';
import { prepareBaseline } from './baseline.mjs';
import { agentStartOf, timeOf } from './service.mjs';

export const PHASES = ['To the first instruction', 'To the commit', 'Push', 'Total', 'Clean-up afterwards'];

const phases = ({ startedAt, agentAt, committedAt, pushedAt, cleanedAt }) => ({
  toAgent: agentAt - startedAt,
  commit: committedAt - agentAt,
  push: pushedAt - committedAt,
  total: pushedAt - startedAt,
  cleanUp: cleanedAt - pushedAt,
});

/** A generated repository, in which `task` and `baseline` each make one edit and give the times of its phases. */
export async function prepareSides(scope, service, files) {
  const origin = join(scope.folder(), 'origin.git');
  const { paths } = generateRepository(origin, files);
  const script = await prepareBaseline(scope, origin);
  const repository = await service.addRepository(origin);
  const word = wordSource(3);
  let commits = 0;
  return {
    origin,
    moveBase: () => commitFiles(origin, [[paths[(++commits * 37) % files], sourceFile(word, 7)]], 'Move on'),
    indexed: () => service.indexed(repository),
    baseline: async () => phases(await script()),
    async task() {
      const task = await service.runTask(repository);
      return phases({
        startedAt: task.submittedAt,
        agentAt: agentStartOf(task),
        committedAt: timeOf(task, 'task.publishing'),
        pushedAt: timeOf(task, 'branch.pushed'),
        cleanedAt: timeOf(task, 'task.completed'),
      });
    },
  };
}
