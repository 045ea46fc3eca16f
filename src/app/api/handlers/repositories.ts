import { PullwrightError, type Repository } from '../../../contract/index.js';
import { canSee } from '../../../domain/access/index.js';
import { setAccepted } from '../../../engine/detect/index.js';
import { visibleRepository } from '../../../engine/intake/index.js';
import { cancelTasksOf } from '../../../engine/tasks/index.js';
import { inTurn, requireSeen, revisionOf } from '../revisions.js';
import type { ApiParts, Handlers } from '../types.js';

function revised(repository: Repository) {
  const { image, portForwards, allowedHosts, tracker, defaultAgent } = repository;
  return { ...repository, revision: revisionOf([image, portForwards, allowedHosts, tracker, defaultAgent]) };
}

export function repositoryHandlers({ db, repos, tasks, intake, search, redactor, accounts }: ApiParts) {
  return {
    async listRepositories({ removed }, caller) {
      return {
        repositories: [...(await repos.list()), ...(removed ? await repos.removed() : [])].filter(({ id }) =>
          canSee(caller, id),
        ),
      };
    },

    addRepository: ({ source, ...options }) => intake.addRepository(source, options),

    getRepository: async ({ repository }, caller) => revised(await visibleRepository(repos, caller, repository)),
    updateRepository: ({ repository, revision, ...changes }, caller) =>
      inTurn(db, async () => {
        const present = revised(await visibleRepository(repos, caller, repository));
        requireSeen('The repository', revision, present);
        const defaultAgent = changes.defaultAgent && (await accounts.route(changes.defaultAgent));
        return revised(await repos.update(present.id, { ...changes, defaultAgent }));
      }),

    async setRepositoryTracker({ repository, revision, tracker }, caller) {
      const seen = revised(await visibleRepository(repos, caller, repository));
      requireSeen('The repository', revision, seen);
      // Outside the turn, so that a slow tracker holds up no other edit.
      const { store, alreadyLabelled } = await intake.prepareTracker(seen, tracker);
      return inTurn(db, async () => {
        requireSeen('The repository', seen.revision, revised(await repos.get(seen.id)));
        return { ...revised(await store()), alreadyLabelled };
      });
    },

    async removeRepository({ repository }, caller) {
      const { id } = await visibleRepository(repos, caller, repository);
      await repos.remove(id, async (trx) => {
        await cancelTasksOf(trx, tasks, id);
        await setAccepted(trx, id, null);
      });
      // That pass drops the index.
      await search.request(id);
      return {};
    },

    async listRepositorySecrets({ repository }, caller) {
      const secrets = await repos.secrets((await visibleRepository(repos, caller, repository)).id);
      return { secrets: secrets.map(({ name, forAgent }) => ({ name, forAgent })) };
    },

    async setRepositorySecret({ repository, ...secret }, caller) {
      await repos.setSecret((await visibleRepository(repos, caller, repository)).id, secret);
      redactor.add(secret.value);
      return { name: secret.name, forAgent: secret.forAgent };
    },

    async removeRepositorySecret({ repository, name }, caller) {
      const { id } = await visibleRepository(repos, caller, repository);
      // A misspelt name must not pass for a revoked secret.
      if (!(await repos.secrets(id)).some((secret) => secret.name === name)) {
        throw new PullwrightError(
          'not_found',
          `There is no secret ${name}; \`pullwright repo secret list\` shows them.`,
        );
      }
      await repos.removeSecret(id, name);
      return {};
    },
  } satisfies Partial<Handlers>;
}
