import { type Finding, messageOf, PullwrightError } from '../../../contract/index.js';
import type { User } from '../../trackers/index.js';
import type { Api } from './api.js';
import type { WireRepository } from './wire.js';

/** The forge's own spelling of a repository's name, which also follows a rename. */
export async function canonicalName(api: Api, name: string): Promise<string> {
  const [owner, repo] = name.split('/');
  const found = await api.find<WireRepository>('/repos/{owner}/{repo}', { owner, repo });
  if (found?.full_name) return found.full_name;
  const { forge, credentials } = api.options.wording;
  const message = `${forge} has no repository ${name} that ${credentials} can see; check the name, and give it access.`;
  throw new PullwrightError('forge_not_found', message);
}

/** A failure of the check itself is a finding too. */
export function findings(subject: string, check: () => Promise<Omit<Finding, 'subject'>[]>): Promise<Finding[]> {
  return check().then(
    (found) => found.map((finding) => ({ subject, ...finding })),
    (error: unknown) => [{ subject, status: 'problem', detail: messageOf(error) }],
  );
}

export function diagnoseLogin(subject: string, webUrl: string, self: () => Promise<User>): Promise<Finding[]> {
  return findings(subject, async () => [
    { status: 'ok', detail: `Signed in to ${webUrl} as ${(await self()).login}.` },
  ]);
}

export function repositoryProblems(repository: WireRepository, canPush: boolean): Omit<Finding, 'subject'>[] {
  const problems = [
    !canPush && { detail: 'The credentials cannot push.', remedy: 'Give the account write access to the repository.' },
    repository.archived && { detail: 'The repository is archived.', remedy: 'Unarchive it in its settings.' },
    repository.has_issues === false && { detail: 'Issues are off.', remedy: 'Turn them on in its settings.' },
    repository.has_pull_requests === false && {
      detail: 'Pull requests are off.',
      remedy: 'Turn them on in its settings.',
    },
  ];
  return problems.flatMap((problem) => (problem ? { status: 'problem', ...problem } : []));
}
