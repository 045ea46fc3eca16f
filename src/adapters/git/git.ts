import { join } from 'node:path';
import { messageOf } from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import { createHttpClient } from '../../platform/http/index.js';
import { gitVariables } from './committer.js';
import { diagnose } from './diagnose.js';
import { Fetcher } from './fetcher.js';
import { hasErrno, namesIn } from './files.js';
import { Layout } from './layout.js';
import { GitMirror } from './mirror.js';
import { digest } from './names.js';
import { ObjectReader } from './object-reader.js';
import { repairMirror } from './repair.js';
import type { Repository } from './repository.js';
import { Runner } from './runner.js';
import { Slot } from './slot.js';
import { tidyRepository } from './tidy.js';
import type { Git } from './types.js';
import { GitWorkspace } from './workspace.js';

export function createGit({ environment, logger }: { environment: Environment; logger: Logger }): Git {
  const root = join(environment.dataDir, 'git');
  const identity = environment.read(gitVariables);
  const runner = new Runner(environment.raw);
  const http = createHttpClient(environment);
  const repositories = new Map<string, Repository>();

  function repositoryOf(id: string): Repository {
    const known = repositories.get(id);
    if (known) return known;
    const layout = new Layout(join(root, digest(id)));
    const git = runner.at(layout.mirror);
    const repository = {
      id,
      layout,
      git,
      objects: new ObjectReader(git),
      fetcher: new Fetcher(git, layout),
      http,
      identity,
      logger,
    };
    repositories.set(id, repository);
    return repository;
  }

  const layouts = () => namesIn(root).map((name) => new Layout(join(root, name)));

  /** Oldest first, so that saving them in turn ends with the latest work. */
  function heldIn(layout: Layout) {
    return namesIn(layout.held).flatMap((name) => {
      const slot = new Slot(join(layout.held, name), runner);
      try {
        return [{ slot, occupancy: slot.read() }];
      } catch (error) {
        // A missing one was released just now.
        if (!hasErrno(error, 'ENOENT')) logger.warn({ path: slot.root, reason: messageOf(error) }, 'damaged workspace');
        return [];
      }
    });
  }

  return {
    mirror: (repositoryId, remote) => new GitMirror(repositoryOf(repositoryId), remote),

    async held() {
      const all = layouts().flatMap(heldIn);
      return all.map(({ occupancy: { repositoryId, taskId } }) => ({ repositoryId, taskId }));
    },

    async reopen(repositoryId, remote, taskId) {
      const repository = repositoryOf(repositoryId);
      const found = heldIn(repository.layout).find(({ occupancy }) => occupancy.taskId === taskId);
      return found ? new GitWorkspace(repository, remote, found.slot, found.occupancy, false) : null;
    },

    repair: (repositoryId) => repairMirror(repositoryOf(repositoryId)),

    async tidy() {
      for (const layout of layouts()) {
        await tidyRepository(layout, runner).catch((error) =>
          logger.warn({ path: layout.root, reason: messageOf(error) }, 'could not tidy a repository'),
        );
      }
    },

    diagnose: () => diagnose(runner, identity, environment.dataDir),
  };
}
