import type { Caller } from '../../../domain/access/index.js';
import { visibleRepository } from '../../../engine/intake/index.js';
import type { ApiParts, Handlers } from '../types.js';

export function extensionHandlers({ extensions, repos }: ApiParts) {
  const as = (caller: Caller) => extensions.administer(caller.memberId);
  return {
    listExtensionProfiles: async (_, caller) => ({ profiles: await (await as(caller)).profiles() }),
    createExtensionProfile: async (input, caller) => (await as(caller)).create(input),
    getExtensionProfile: async ({ id }, caller) => (await as(caller)).profile(id),
    saveExtensionProfile: async ({ id, revision, ...input }, caller) => (await as(caller)).save(id, revision, input),
    replaceExtensionSecret: async ({ id, revision, server, bearerToken }, caller) =>
      (await as(caller)).replaceSecret(id, revision, server, bearerToken),
    async deleteExtensionProfile({ id }, caller) {
      await (await as(caller)).remove(id);
      return {};
    },
    listExtensionRevisions: async ({ id }, caller) => ({ revisions: await (await as(caller)).history(id) }),
    checkExtensionProfile: async ({ id }, caller) => ({ servers: await (await as(caller)).check(id) }),
    listExtensionCatalog: async (_, caller) => ({ entries: (await as(caller)).catalog() }),
    listSkills: async (_, caller) => ({ skills: await (await as(caller)).skills() }),
    async removeSkill({ id }, caller) {
      await (await as(caller)).removeSkill(id);
      return {};
    },
    importSkillArchive: async ({ archive, fileName }, caller) =>
      (await as(caller)).importArchive(Buffer.from(archive, 'base64'), fileName ?? null),
    importSkillFromRepository: async ({ repository, commit, directory }, caller) =>
      (await as(caller)).importFolder(await visibleRepository(repos, caller, repository), commit, directory),
  } satisfies Partial<Handlers>;
}
