import type { ApiParts, Handlers } from '../../app/api/index.js';
import { type Caller, canSee } from '../../domain/access/index.js';
import { visibleRepository } from '../../engine/intake/index.js';
import { unknownImport } from './store.js';

export function importHandlers({ repos, imports }: ApiParts) {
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

    getImport: ({ id }, caller) => visibleImport(caller, id),

    async approveImport({ id, ...approval }, caller) {
      return imports.approve((await visibleImport(caller, id)).id, approval);
    },
  } satisfies Partial<Handlers>;
}
