import { hasNewFailure } from '../../contract/index.js';
import { formatCost } from '../../engine/reports/index.js';
import { MAX_SCORE } from '../../engine/reviews/index.js';
import { type Task, totalUsage } from '../../engine/tasks/index.js';
import { code, paragraphs } from '../../platform/markdown/index.js';
import type { Entrant } from './entrants.js';

const proofWords = { passed: 'checks passed', none: 'not checked', failed: 'checks failed' };

const proofText = ({ proof }: Task) =>
  proof.status === 'failed' && !hasNewFailure(proof) ? 'no new failure' : proofWords[proof.status];

const cost = (tasks: Task[], { billing }: Task) => formatCost({ usage: totalUsage(tasks), billing });

/** The section of the winner's pull request. `standings` is best first. */
export function raceReport(standings: (Entrant & { score: number | null })[], reviews: Task[]): string {
  const lines = standings.map(({ latest, result, score, attempts }, place) => {
    const { agent, model, branch, commit } = result ?? latest;
    const facts = [
      result ? proofText(result) : latest.outcome?.replace('_', ' '),
      result?.outcome === 'needs_review' && 'needs review',
      result?.incomplete && 'incomplete',
      score !== null && `review ${score}/${MAX_SCORE}`,
      `cost ${cost(attempts, latest)}`,
      commit && branch ? `branch ${code(branch)}` : 'no branch',
    ];
    const name = code([agent, model].filter(Boolean).join(' '));
    return `${place + 1}. ${name}${place === 0 ? ' (**this one**)' : ''}: ${facts.filter(Boolean).join(', ')}`;
  });
  const [review] = reviews;
  return paragraphs(
    '## Race',
    'The attempts, ranked by outcome, then by review score, then by cost:',
    lines.join('\n'),
    review !== undefined && `Reviews by ${code(review.model ?? review.agent ?? '')}, cost ${cost(reviews, review)}.`,
  );
}
