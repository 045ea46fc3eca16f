import { PullwrightError } from '../../../contract/index.js';
import { canSee } from '../../../domain/access/index.js';
import { matchingLines } from '../../../domain/search/index.js';
import { visibleRepository } from '../../../engine/intake/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function searchHandlers({ repos, search, redactor }: ApiParts) {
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
      const files = [];
      for (const file of await search.rank(repository.id, { text: query, isTyped: true }, limit)) {
        // The ranking needs no forge, and holds without one.
        const text = await search.readFile(repository, file.path).catch(() => null);
        files.push({ ...file, lines: matchingLines(redactor.redact(text ?? ''), query) });
      }
      return { files, index: await search.status(repository) };
    },
    async readIndexedFile({ repository, path }, caller) {
      const text = await search.readFile(await visibleRepository(repos, caller, repository), path);
      if (text === null) throw new PullwrightError('not_found', `The index has no file ${path}; search again.`);
      return { text: redactor.redact(text) };
    },
  } satisfies Partial<Handlers>;
}
