import { canSee } from '../../../domain/access/index.js';
import { visibleRepository } from '../../../engine/intake/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function searchHandlers({ repos, search }: ApiParts) {
  return {
    async listIndexes(_, caller) {
      const visible = (await repos.list()).filter(({ id }) => canSee(caller, id));
      return { indexes: await Promise.all(visible.map((repository) => search.status(repository))) };
    },

    async getIndex({ repository }, caller) {
      return search.status(await visibleRepository(repos, caller, repository));
    },

    async indexRepository({ repository: reference, full }, caller) {
      const repository = await visibleRepository(repos, caller, reference);
      await search.request(repository.id, { full });
      return search.status(repository);
    },

    async searchRepository({ repository: reference, query, limit }, caller) {
      const repository = await visibleRepository(repos, caller, reference);
      return {
        files: await search.rank(repository.id, { text: query }, limit),
        index: await search.status(repository),
      };
    },
  } satisfies Partial<Handlers>;
}
