import { type Caller, canSee, type FeatureHandlers } from '../../domain/access/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import { visibleRepository } from '../../engine/intake/index.js';
import { unknownImport } from './store.js';
import type { Imports } from './types.js';

export function importHandlers({ repos, imports }: { repos: Repos; imports: Imports }) {
  async function visibleImport(caller: Caller, id: string) {
    const found = await imports.get(id);
    if (canSee(caller, found.repositoryId)) return found;
    throw unknownImport(id);
  }

  return {
    async previewImport({ repository, taskDescription, ...choices }, caller) {
      return imports.preview({
        ...choices,
        repository: await visibleRepository(repos, caller, repository),
        text: taskDescription,
        requestedBy: caller.login,
      });
    },

    rereadImport: async ({ id, ...choices }, caller) => imports.reread((await visibleImport(caller, id)).id, choices),
    getImport: ({ id }, caller) => visibleImport(caller, id),

    async approveImport({ id, ...approval }, caller) {
      return imports.approve((await visibleImport(caller, id)).id, approval);
    },
  } satisfies FeatureHandlers;
}
