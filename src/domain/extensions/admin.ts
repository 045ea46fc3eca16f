import { PullwrightError, profileInputOf } from '../../contract/index.js';
import type { Catalog } from './catalog.js';
import { sha256 } from './digest.js';
import { checkConnectivity } from './mcp/connectivity.js';
import { ProfileEditor } from './profiles.js';
import { currentRevision, missingProfile, readRevisions } from './revisions.js';
import { readArchive } from './skills/archive.js';
import { listBundles, removeBundle, storeBundle } from './skills/bundles.js';
import { readFolder } from './skills/repository.js';
import type { ExtensionsAdmin, ExtensionsParts } from './types.js';

export function adminFor(parts: ExtensionsParts, catalog: Catalog, actorId: string): ExtensionsAdmin {
  const { db, git, repos } = parts;
  const editor = new ProfileEditor(parts, catalog, actorId);
  return {
    profiles: async () => (await readRevisions(db, { current: true })).sort((a, b) => a.name.localeCompare(b.name)),
    profile: (id) => currentRevision(db, id),
    async history(profileId) {
      const revisions = await readRevisions(db, { profileId });
      if (revisions.length === 0) throw missingProfile(profileId);
      return revisions;
    },
    create: (input) => editor.create(input),
    save: (id, revision, input) => editor.save(id, revision, input),
    async replaceSecret(id, revision, name, token) {
      const input = profileInputOf(await currentRevision(db, id));
      const server = input.servers.find((candidate) => candidate.name === name);
      if (server?.kind !== 'https') {
        throw new PullwrightError(
          'not_found',
          `${input.name} has no HTTPS server named ${name}; name one that it has.`,
        );
      }
      server.bearerToken = token;
      return editor.save(id, revision, input);
    },
    remove: (id) => editor.remove(id),
    check: async (id) => checkConnectivity(parts, catalog, await currentRevision(db, id)),
    catalog: () => catalog.list(),
    skills: () => listBundles(db),
    removeSkill: (id) => removeBundle(parts, actorId, id),
    async importArchive(archive, fileName) {
      const files = await readArchive(archive);
      return storeBundle(parts, actorId, files, { kind: 'archive', fileName, sha256: sha256(archive) });
    },
    async importFolder(repository, commit, written) {
      const mirror = git.mirror(repository.id, repos.forge(repository).remote);
      const { directory, files } = await readFolder(mirror, commit, written);
      return storeBundle(parts, actorId, files, { kind: 'repository', repository: repository.name, commit, directory });
    },
  };
}
