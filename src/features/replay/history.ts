import type { History } from '../../adapters/git/index.js';
import { PullwrightError } from '../../contract/index.js';
import { isCode, isTestPath } from '../../engine/proof/index.js';
import { cut } from '../../platform/markdown/index.js';
import type { PlannedCommit } from './store.js';

const MAX_SUBJECT = 200;

export const NO_TEST_CHANGE = 'It changes no test.';
export const NO_CODE_CHANGE = 'It changes tests, but no code.';

/** Rust keeps tests among the code, so there only the text can tell. */
const mayHoldTests = (path: string) => isTestPath(path) || path.endsWith('.rs');

/** The newest commits of the branch itself. A merge stands for all that it brought in. */
export async function listCommits(history: History, head: string, limit: number, name: string) {
  const log = await history.log(head, limit, { firstParents: true });
  if (log[0]?.parents.length === 0) {
    throw new PullwrightError('invalid_input', `${name} has no history to replay: its branch has only one commit.`);
  }
  if (!(await history.listPaths(head)).some(mayHoldTests)) {
    throw new PullwrightError(
      'invalid_input',
      `${name} has no tests, so nothing could tell a right fix from a wrong one.`,
    );
  }
  const commits: PlannedCommit[] = [];
  for (const { commit, parents, message } of log) {
    const parent = parents[0] ?? null;
    const subject = cut(message.split('\n', 1).join(''), MAX_SUBJECT);
    const paths = parent && (await history.changes(parent, commit)).map(({ path }) => path);
    commits.push({ commit, parent, subject, reason: paths ? reasonAgainst(paths) : 'It is the first commit.' });
  }
  return commits;
}

function reasonAgainst(paths: string[]): string | null {
  if (!paths.some(mayHoldTests)) return NO_TEST_CHANGE;
  return paths.some((path) => isCode(path) && !isTestPath(path)) ? null : NO_CODE_CHANGE;
}
