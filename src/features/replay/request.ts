import type { JobContext } from '../../engine/pipeline/index.js';
import { cut, paragraphs, visibleText, withoutInvisibles } from '../../platform/markdown/index.js';

const MAX_CHARS = 30_000;
const MAX_MERGED_MESSAGES = 20;
const MAX_ISSUES_TRIED = 3;

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:#(\d+)|([A-Z][A-Z\d]*-\d+))\b/gi;
/** In the subject of a merge or a squash, or at the end of GitLab's message. */
const PULL = /^Merge pull request #(\d+)|^.*\(#(\d+)\)(?: from .*)?(?:\n|$)|See merge request \S*!(\d+)/;

/** The linked issue, or else the message. Comments are left out: they often name the fix. */
export async function requestFor({ mirror, forge, tracker }: JobContext, commit: string, parent: string) {
  const messages = (await mirror.log(commit, MAX_MERGED_MESSAGES, { notIn: parent })).map(({ message }) => message);
  const pullNumber = Number(
    PULL.exec(messages[0] ?? '')
      ?.slice(1)
      .find(Boolean),
  );
  const pull = tracker && pullNumber ? await forge.pullRequests?.get(pullNumber) : null;
  const keys = [...[...messages, pull?.body ?? ''].join('\n').matchAll(CLOSING)].map(
    ([, number, key]) => number ?? key,
  );
  for (const key of [...new Set(keys)].slice(0, MAX_ISSUES_TRIED)) {
    const issue = key && (await tracker?.issue(key));
    if (!issue || issue.pullNumber !== null) continue;
    const body = cut(await visibleText(issue.body), MAX_CHARS);
    return paragraphs('Resolve this issue.', `# ${withoutInvisibles(issue.title)}`, body);
  }
  return paragraphs('Make the change that this describes.', cut(messages.join('\n\n'), MAX_CHARS));
}
