import { type Caller, canSee, type FeatureHandlers } from '../../domain/access/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { listedRepositories, visibleRepository } from '../../engine/intake/index.js';
import { type Database, orNone } from '../../platform/database/index.js';
import type { Replays } from './replays.js';
import { noSuchReplay, readReplay, toReplay } from './store.js';
import { readDiffs } from './view.js';

const LISTED = 50;

export function replayHandlers(parts: { db: Database; repos: Repos; replays: Replays }) {
  const { db, repos, replays } = parts;

  async function visible(caller: Caller, id: string): Promise<string> {
    if (canSee(caller, (await readReplay(db, id)).repository_id)) return id;
    throw noSuchReplay(id);
  }

  return {
    async startReplay(input, caller) {
      const repository = await visibleRepository(repos, caller, input.repository);
      const proposed = await replays.propose({ ...input, repository, requestedBy: caller.login });
      return replays.view((await replays.start(proposed)).id);
    },

    async listReplays({ repository }, caller) {
      const ids = await listedRepositories(parts, caller, repository);
      const all = db.selectFrom('replays').selectAll().orderBy('created_at', 'desc').limit(LISTED);
      const rows = await (ids ? all.where('repository_id', 'in', orNone(ids)) : all).execute();
      return {
        replays: rows.map(toReplay).map(({ id, plan, state, created_at }) => ({
          id,
          repository: plan.repository,
          state,
          createdAt: new Date(created_at).toISOString(),
          agents: plan.entrants.map(({ name }) => name),
        })),
      };
    },

    getReplay: async ({ id }, caller) => replays.view(await visible(caller, id)),
    getReplayDiffs: async ({ id, commit }, caller) => readDiffs(db, await visible(caller, id), commit),

    async stopReplay({ id }, caller) {
      await replays.stop(await visible(caller, id));
      return replays.view(id);
    },
  } satisfies FeatureHandlers;
}
