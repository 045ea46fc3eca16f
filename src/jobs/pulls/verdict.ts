import type { Task } from '../../tasks/index.js';
import { paragraphs } from '../shared/markdown.js';
import { proofSection } from '../shared/proof.js';
import { replaceSection } from '../shared/sections.js';
import { openedPull } from './history.js';
import { workOf } from './input.js';

/** Room for the proof's marks, and for the lines that join it. */
const MARGIN = 500;

const pushed = (history: Task[]) => history.filter((task) => task.commit !== null);

/** Whether its agent is told to finish what was cut short before it. */
export function finishesWork(task: Task): boolean {
  const kind = workOf(task)?.kind;
  return kind === undefined || kind === 'follow_up' || kind === 'fix';
}

/** Work that was cut short stays so until a later task finishes it, or its commit is reverted. */
export function isUnfinished(history: Task[]): boolean {
  const reverted = pushed(history).flatMap((task) => {
    const work = workOf(task);
    return work?.kind === 'revert' ? work.order.commit : [];
  });
  const standing = pushed(history).filter(({ commit }) => !reverted.some((undone) => undone === commit));
  return standing.findLast((task) => task.incomplete || finishesWork(task))?.incomplete ?? false;
}

/** Complete, and no check failed on the last commit of ours. */
export function isReady(history: Task[]): boolean {
  return !isUnfinished(history) && pushed(history).at(-1)?.proof.status !== 'failed';
}

/** The proof of a commit on an existing branch, which is compared with the commit before it. */
export function laterProof(task: Task, limit: number): string {
  return proofSection(task, limit, 'the commit before it');
}

/** The description with the verdict on the last task of `history` in place of the one that it had. */
export function withVerdict(body: string, history: Task[], limit: number): string {
  const latest = history.at(-1);
  if (!latest) return body;
  const unfinished = isUnfinished(history);
  const issue = history.findLast(openedPull)?.issueNumber;
  const kept = replaceSection(body, 'draft', '').replace(
    new RegExp(`^(?:Part of|Closes) #${issue}\\b`),
    `${unfinished ? 'Part of' : 'Closes'} #${issue}`,
  );
  const room = limit - replaceSection(kept, 'proof', '').length - MARGIN;
  const verdict = paragraphs(
    laterProof(latest, Math.min(room, Math.floor(limit / 2))),
    unfinished && '**This is a draft because the work is incomplete.**',
    latest.proof.status === 'failed' && "**This is a draft because the repository's checks failed.**",
  );
  return replaceSection(kept, 'proof', verdict);
}
