import type { Review } from '../../adapters/forges/index.js';
import type { Members } from '../../adapters/trackers/index.js';
import { isPerson } from '../../engine/intake/index.js';

/** Each reviewer's last word. A mere comment does not take back an approval or an objection. */
export function latestVerdicts(reviews: Review[]): Review[] {
  const verdicts = reviews.filter((review) => review.state !== 'commented');
  return [...new Map(verdicts.map((review) => [review.author?.id, review])).values()];
}

/** The newest standing approval of this very commit, by a person with write access. */
export async function approvalOf(commit: string, reviews: Review[], members: Members): Promise<Review | null> {
  const approvals = latestVerdicts(reviews).filter((review) => review.state === 'approved' && review.commit === commit);
  for (const review of approvals.sort((one, other) => other.submittedAt - one.submittedAt)) {
    if (isPerson(review.author, await members.self()) && (await members.canWrite(review.author))) return review;
  }
  return null;
}
