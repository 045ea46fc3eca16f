import { type Outcome, splitAnswer } from '../../contract/index.js';
import type { Remark } from '../../engine/conversation/index.js';
import type { ForgeWrite } from '../../engine/outbox/index.js';
import { readProposal, whyItEnded } from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { paragraphs, quote } from '../../platform/markdown/index.js';

const REPLY_LIMIT = 4000;

/** The part of a follow-up's prompt that asks for an answer to each comment on a line. */
export function askForReplies(remarks: Remark[]): string | false {
  return (
    remarks.some(({ thread }) => thread) &&
    paragraphs(
      '## Replies',
      'Each comment on a line gets your reply in its thread. Start the replies on a new line with <replies> and end them with </replies>. ' +
        "Start each on a new line with the comment's name from its heading, as in `[line:12] changed: Renamed it to total.` or `[line:13] unchanged: The caller checks that already.` " +
        'Say in a sentence or two what you did, or why not.',
    )
  );
}

function repliesIn(answer: string | null): Map<string, { isChanged: boolean; words: string }> {
  const parts = splitAnswer(answer ?? '').replies.split(
    /^[ \t*`-]{0,8}\[(line:[\w-]+)\][ *`]{0,4}(?:((?:un|not )?changed)[*:]{1,3})?/im,
  );
  const replies = new Map<string, { isChanged: boolean; words: string }>();
  for (let at = 1; at < parts.length; at += 3) {
    replies.set(parts[at] ?? '', {
      isChanged: !/^(un|not)/i.test(parts[at + 1] ?? ''),
      words: parts[at + 2]?.trim() ?? '',
    });
  }
  return replies;
}

/** For a task that has ended: a reply to each of these remarks that was made on a line. */
export function threadReplies(
  task: Task,
  remarks: (Remark & { isHeard?: boolean })[],
): Extract<ForgeWrite, { kind: 'reply' }>[] {
  const replies = repliesIn(task.summary);
  const { summary } = readProposal(task.summary);
  const byThread = new Map(remarks.flatMap(({ thread, key }) => (thread && key ? [[thread, key] as const] : [])));
  return [...byThread].map(([thread, key]) => {
    const reply = replies.get(key);
    const words = task.state === 'completed' && (reply?.words || summary);
    const isUnread =
      task.state === 'completed' && remarks.some((remark) => remark.key === key && remark.isHeard === false);
    const body = isUnread
      ? '**Not read.** The agent had stopped by then; comment `/retry`, and it gets this.'
      : paragraphs(leadOf(task, reply?.isChanged), !!words && quote(words, REPLY_LIMIT));
    return { kind: 'reply', thread, marker: `reply-${key}-${task.id}`, body };
  });
}

const caveats: Partial<Record<Outcome, string>> = {
  checks_failed: ' The checks fail on it.',
  incomplete: ' The work is incomplete.',
  needs_review: ' Its proof has concerns.',
};

/** `isChanged` is what the agent says of this very comment, if it does. Only the commit is the service's own word. */
function leadOf(task: Task, isChanged: boolean | undefined): string {
  const { outcome, commit } = task;
  if (outcome === 'needs_input') return '**Needs input.** Reply here, and the work goes on.';
  if (task.state !== 'completed') return `**Not done.** ${whyItEnded(task)}`;
  if (commit === null || isChanged === false) return '**Not changed.**';
  return `**${isChanged ? 'Changed in' : 'Pushed'}** ${commit}.${(outcome && caveats[outcome]) ?? ''}`;
}
