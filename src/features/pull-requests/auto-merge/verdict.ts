import type { Check, Review } from '../../../adapters/forges/index.js';
import type { Members } from '../../../adapters/trackers/index.js';
import { matchesPaths } from '../../../domain/repo-config/index.js';
import { STATUS_CONTEXT } from '../../../engine/reports/index.js';
import { isUnderWay, type Task } from '../../../engine/tasks/index.js';
import { code } from '../../../platform/markdown/index.js';
import { latestVerdicts } from '../approval.js';
import { finishesWork, isUnfinished } from '../verdict.js';

const MAX_NAMED = 10;

/** Why a pull request is not merged now. One that `passes` may do so without another task of ours. */
export interface Obstacle {
  passes: boolean;
  reason: string;
}

export const waiting = (reason: string): Obstacle => ({ passes: true, reason });
export const refused = (reason: string): Obstacle => ({ passes: false, reason });

function listed(names: string[]): string {
  const shown = names.slice(0, MAX_NAMED).map((name) => code(name));
  return shown.join(', ') + (names.length > shown.length ? ` and ${names.length - shown.length} more` : '');
}

/** `history` is every task that opened or worked on the pull request, oldest first. */
export function taskObstacle(history: Task[], head: string, baseBranch: string, isApproved: boolean): Obstacle | null {
  if (history.some(isUnderWay)) {
    return waiting('A task is working on this pull request.');
  }
  const author = history.findLast((task) => task.commit === head && task.state === 'completed');
  if (!author) return refused(`The head, ${code(head.slice(0, 10))}, is not a commit that Pullwright proved.`);
  const { outcome, proof } = author;
  if (outcome === 'checks_failed') return refused("The repository's checks failed.");
  if (outcome === 'incomplete' || isUnfinished(history))
    return refused('The work is incomplete; ask in a comment for the rest.');
  if (outcome === 'done' && proof.status !== 'passed')
    return refused('The change was not checked: the base has no `validation`.');
  if (proof.inferred && !proof.inferred.accepted) {
    return refused('Its checks were worked out by Pullwright, and no maintainer had accepted them.');
  }
  if (author.baseBranch !== baseBranch) return refused('The change was proved for another base branch.');

  // A commit that only merges the base or mends a check does not make up for a request that failed before it.
  const lastWork = history.findLastIndex((task) => task.commit !== null && finishesWork(task));
  const dropped = history
    .slice(Math.max(0, lastWork))
    .find((task) => (task.state !== 'completed' || task.outcome === 'needs_input') && !task.replacedByTaskId);
  if (dropped) {
    return refused('A task on it did not finish; `/retry` continues that.');
  }
  if (outcome === 'done' || (outcome === 'needs_review' && isApproved)) return null;
  return waiting(`The proof has concerns, so a person with write access must approve ${code(head.slice(0, 10))}.`);
}

export function pathObstacle(changed: string[], protectedPaths: string[]): Obstacle | null {
  if (changed.length === 0) return refused('The pull request changes nothing.');
  const isProtected = matchesPaths(protectedPaths);
  const touched = changed.filter((path) => /^\.propr(\/|$)/i.test(path) || isProtected(path));
  return touched.length > 0 ? refused(`The change touches protected paths: ${listed(touched)}.`) : null;
}

/** Our own status is left out: it only repeats the outcome, and may lag behind an approval. */
export function checkObstacle(checks: Check[]): Obstacle | null {
  const named = (...states: Check['state'][]) =>
    checks.filter((check) => states.includes(check.state) && check.name !== STATUS_CONTEXT).map((check) => check.name);
  const failed = named('failure', 'cancelled');
  if (failed.length > 0) return waiting(`These checks did not pass: ${listed(failed.sort())}.`);
  const unreadable = checks.find(({ state }) => state === 'unreadable');
  if (unreadable) return waiting(unreadable.description);
  return named('pending').length > 0 ? waiting("The forge's checks are still running.") : null;
}

/** A maintainer's objection holds even where no branch rule makes the forge enforce it. */
export async function reviewObstacle(reviews: Review[], members: Members): Promise<Obstacle | null> {
  for (const { author, state } of latestVerdicts(reviews)) {
    if (author && state === 'changes_requested' && (await members.canWrite(author))) {
      return waiting(`${code(author.login)} asked for changes.`);
    }
  }
  return null;
}
