import { PullwrightError } from '../../contract/index.js';
import { isAncestor } from './history.js';
import { branchRef, objectId } from './names.js';
import { isKnownRefusal, type PushRefused, pushRefused } from './refusals.js';
import type { Repository } from './repository.js';
import { type Runner, reasonOf } from './runner.js';
import { contact, localPath, localReceiver, remoteFailure, withRetries } from './transport.js';
import type { Remote } from './types.js';

interface Push {
  commit: string;
  branch: string;
  expectedHead: string | null;
  to: Remote;
}

export async function push(git: Runner, repository: Repository, request: Push): Promise<void> {
  const { commit, branch, expectedHead, to } = request;
  // A lease alone would allow history to be rewritten.
  if (expectedHead && !(await isAncestor(git, expectedHead, commit))) {
    throw new PullwrightError(
      'push_rejected',
      `The commit does not continue ${branch}; build it on the branch's head.`,
    );
  }
  const refusal = await withRetries(() => send(git, repository, request));
  if (!refusal) return;
  // Servers word a lost race in many ways, and an earlier attempt may have arrived: look at the branch itself.
  const head = await repository.fetcher.branch(to, branch);
  if (head && (await isAncestor(git, commit, head))) return;
  if (head !== expectedHead) {
    throw new PullwrightError('push_stale', `Someone changed ${branch} meanwhile; run the task again on its new head.`);
  }
  throw refusal;
}

export async function deleteBranch(repository: Repository, remote: Remote, branch: string): Promise<void> {
  const { git, fetcher } = repository;
  // Also forgets what the mirror has of a branch that is gone.
  const head = () => fetcher.branch(remote, branch);
  const expectedHead = await head();
  if (!expectedHead) return;
  const refusal = await withRetries(() => send(git, repository, { commit: null, branch, expectedHead, to: remote }));
  if ((await head()) && refusal)
    throw new PullwrightError('push_rejected', `${branch} was not deleted (${refusal.reason}).`);
}

/** Null when the update was taken. Without a commit, it deletes the branch. */
async function send(
  git: Runner,
  { layout }: Repository,
  request: Omit<Push, 'commit'> & { commit: string | null },
): Promise<PushRefused | null> {
  const { commit, branch, expectedHead, to } = request;
  const ref = branchRef(branch);
  const path = localPath(to);
  const outcome = await contact(git, layout.localConfig, to, [
    'push',
    '--porcelain',
    `--force-with-lease=${ref}:${expectedHead ?? ''}`,
    ...(path ? [`--receive-pack=${localReceiver(path)}`] : []),
    '--',
    to.url,
    `${commit === null ? '' : objectId(commit)}:${ref}`,
  ]);
  if (outcome.code === 0) return null;
  const verdict = /^!\t.*\t\[(?:remote )?rejected\] \((.*)\)$/m.exec(outcome.stdout.toString())?.[1];
  const lines = outcome.stderr.split('\n').filter((line) => /^remote: *\S|(HTTP|returned error:) 413/.test(line));
  const said = [verdict, ...lines].join('\n');
  // A server that refuses the upload itself, or the whole repository, gives no verdict on the branch.
  if (verdict === undefined && !isKnownRefusal(branch, said)) throw remoteFailure(to, outcome);
  const explanation = lines.length > 0 && reasonOf({ ...outcome, stderr: lines.join('\n') });
  return pushRefused(branch, [verdict, explanation].filter(Boolean).join(': '), { said });
}
