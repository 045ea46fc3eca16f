import type { Git } from '../../adapters/git/index.js';
import type { Repository } from '../../contract/index.js';
import type { Repos } from '../../domain/repositories/index.js';

export interface ProbeParts {
  repos: Repos;
  git: Git;
}

/** Reads the repository through its forge's API, git and its tracker, and follows a rename. Throws what fails. */
export async function probeRepository({ repos, git }: ProbeParts, known: Repository): Promise<'renamed' | 'works'> {
  const repository = await repos.relocate(known);
  await git.mirror(repository.id, repos.forge(repository).remote).branches();
  await repos.tracker(repository)?.verify();
  return repository.name === known.name ? 'works' : 'renamed';
}
