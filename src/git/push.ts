import { PullwrightError } from '../model/index.js';
import { branchRef, objectId } from './names.js';
import type { Repository } from './repository.js';
import { type Outcome, type Runner, reasonOf } from './runner.js';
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
  throw new PullwrightError('push_rejected', explain(branch, refusal));
}

/** Gives the reason when the update was refused. */
async function send(git: Runner, { layout }: Repository, { commit, branch, expectedHead, to }: Push) {
  const ref = branchRef(branch);
  const path = localPath(to);
  const outcome = await contact(git, layout.localConfig, to, [
    'push',
    '--porcelain',
    `--force-with-lease=${ref}:${expectedHead ?? ''}`,
    ...(path ? [`--receive-pack=${localReceiver(path)}`] : []),
    '--',
    to.url,
    `${objectId(commit)}:${ref}`,
  ]);
  if (outcome.code === 0) return null;
  const verdict = /^!\t.*\t\[(?:remote )?rejected\] \((.*)\)$/m.exec(outcome.stdout.toString())?.[1];
  if (verdict === undefined) throw remoteFailure(to, outcome);
  return withServerMessage(verdict, outcome);
}

function withServerMessage(verdict: string, outcome: Outcome): string {
  const said = outcome.stderr.split('\n').filter((line) => /^remote: *\S/.test(line));
  return said.length ? `${verdict}: ${reasonOf({ ...outcome, stderr: said.join('\n') })}` : verdict;
}

function explain(branch: string, refusal: string): string {
  if (/refusing to allow .* workflow/.test(refusal)) {
    return 'The change touches .github/workflows/, which the token may not write; grant the "workflows" permission (the "workflow" scope of a classic token), then retry the task.';
  }
  if (/currently checked out/.test(refusal)) {
    return `${branch} is checked out in the repository; switch to another branch there, then retry the task.`;
  }
  return `The push to ${branch} was refused (${refusal}); check the branch's rules and the token's access, then retry the task.`;
}

async function isAncestor(git: Runner, ancestor: string, commit: string): Promise<boolean> {
  return (await git.attempt(['merge-base', '--is-ancestor', objectId(ancestor), objectId(commit)])).code === 0;
}
