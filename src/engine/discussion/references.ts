import type { PullRequest } from '../../adapters/forges/index.js';
import type { Discussions, Issue } from '../../adapters/trackers/index.js';
import { issueNumberOf, issueReference, pullReference } from '../../contract/index.js';
import { paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';
import { isInsider, type People } from '../intake/index.js';
import type { JobContext } from '../pipeline/index.js';
import { type Source, sourceOf } from './attachments.js';
import { pointedTo, type Reference } from './pointers.js';
import { commentEntries, type Said } from './posts.js';

const MAX_DIFF_BYTES = 2 ** 20;

export interface Referenced {
  name: string;
  file: string;
  text: string;
  /** Some of the text is a bot's, or by someone without write access. */
  isOutsiders: boolean;
  source: Source;
}

/** An issue or a pull request with its maintainers' comments, and any other that `said` links to. Null if there is none. */
export async function readReferenced(
  { forge: { pullRequests }, tracker }: JobContext,
  people: People,
  { key, isPull }: Reference,
  said: Said[],
): Promise<Referenced | null> {
  const issue = isPull ? null : await tracker?.issue(key);
  const number = issue ? issue.pullNumber : issueNumberOf(key);
  const pull = number === null ? null : await pullRequests?.get(number);

  async function read<Key>(
    discussions: Discussions<Key>,
    at: Key,
    head: Issue | PullRequest,
    facts: string,
    tail: string | null,
  ) {
    const comments = (await discussions.comments(at)).filter(({ marker }) => marker === null);
    const trusted = new Set((await people.steering(discussions, comments)).map(({ id }) => id));
    const linked = pointedTo(comments, said, { onlyLinked: true }).filter(({ id }) => !trusted.has(id));
    const shown = comments.filter((comment) => trusted.has(comment.id) || linked.includes(comment));
    const leftOut = comments.length - shown.length;
    const text = paragraphs(
      `# ${withoutInvisibles(head.title)}`,
      `By ${head.author?.login ?? 'someone'}; ${facts}.`,
      await visibleText(head.body),
      ...(await commentEntries(shown)).map((entry) => entry.text),
      leftOut > 0 && `Comments by bots or people without write access are left out (${leftOut}).`,
      tail,
    );
    const isOutsiders = linked.length > 0 || !(await isInsider(discussions, head.author));
    return { text, isOutsiders, source: sourceOf(discussions, at, [head, ...shown]) };
  }

  // On GitLab `#1` is never a merge request, even where there is no such issue.
  if (pull && pullRequests && (isPull || pullReference(pull).startsWith('#'))) {
    const diff = await pullRequests.diff(pull.number, MAX_DIFF_BYTES);
    const facts = `${pull.state}, from ${pull.headBranch} into ${pull.baseBranch}`;
    const found = await read(
      pullRequests,
      pull.number,
      pull,
      facts,
      diff && `## Its change\n\n${withoutInvisibles(diff)}`,
    );
    return { ...found, name: `pull request ${pullReference(pull)}`, file: `pull-request-${pull.number}.md` };
  }
  if (!issue || !tracker) return null;
  const found = await read(tracker, key, issue, issue.open ? 'open' : 'closed', null);
  return { ...found, name: `issue ${issueReference(key)}`, file: `issue-${key}.md` };
}
