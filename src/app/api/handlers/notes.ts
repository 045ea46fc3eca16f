import { type Caller, callerName } from '../../../domain/access/index.js';
import { visibleRepository } from '../../../engine/intake/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function noteHandlers({ repos, notes }: ApiParts) {
  const idOf = async (caller: Caller, repository: string) => (await visibleRepository(repos, caller, repository)).id;
  return {
    listNotes: async ({ repository }, caller) => ({ notes: await notes.list(await idOf(caller, repository)) }),

    addNote: async ({ repository, ...content }, caller) =>
      notes.add({ ...content, repositoryId: await idOf(caller, repository), author: callerName(caller), url: null }),

    updateNote: async ({ repository, id, revision, ...content }, caller) =>
      notes.edit({ repositoryId: await idOf(caller, repository), id, revision }, content),

    acceptNote: async ({ repository, ...address }, caller) =>
      notes.accept({ ...address, repositoryId: await idOf(caller, repository) }, callerName(caller)),

    async removeNote({ repository, id }, caller) {
      await notes.remove({ repositoryId: await idOf(caller, repository), id });
      return {};
    },
  } satisfies Partial<Handlers>;
}
