import { isRunning } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Topic } from '../scheduler/index.js';
import { countActive, type Tasks } from '../tasks/index.js';
import type { WorkItems } from './work-items.js';

export const PROGRESS_TOPIC = 'progress';

/** Keeps the status comment of a running task up with its step and its to-do list, at a pace that the forge allows. */
export function progressTopic(parts: { db: Database; tasks: Tasks; repos: Repos; workItems: WorkItems }): Topic {
  const { db, tasks, repos, workItems } = parts;
  return {
    name: PROGRESS_TOPIC,
    async run(id, { count }) {
      const task = await inTransaction(db, async (trx) => {
        const current = await tasks.get(id, trx);
        if (count > 1 && isRunning(current.state)) await workItems.kindOf(current.itemKind).announce?.(trx, current);
        return current;
      });
      if (!isRunning(task.state)) return null;
      const repository = await repos.get(task.repositoryId);
      const place = task.issueKey === null ? repos.forge(repository).pullRequests : repos.tracker(repository);
      const running = [...(await countActive(db))].reduce(
        (sum, [state, tasks]) => sum + (isRunning(state) ? tasks : 0),
        0,
      );
      return place && Date.now() + place.editIntervalMs * Math.max(1, running);
    },
  };
}
