/** An agent's final message, taken apart: what it proposes for the commit and the pull request, and the rest. */
export function splitAnswer(answer: string) {
  const replies = takeTagged(answer, 'replies');
  const lesson = takeTagged(replies.rest, 'lesson');
  const whole = takeTagged(lesson.rest, 'pr-summary');
  const message = takeTagged(whole.rest, 'commit-message');
  const title = takeTagged(message.rest, 'pr-title');
  return {
    commitMessage: message.content,
    title: title.content,
    pullSummary: whole.content.trim(),
    replies: replies.content,
    lesson: lesson.content.trim(),
    summary: title.rest.trim(),
  };
}

/** The last such element that starts a line, and the text without it and any fence that held nothing else. */
function takeTagged(text: string, tag: string): { content: string; rest: string } {
  const opening = [...text.matchAll(new RegExp(`^[ \\t]{0,8}<${tag}>`, 'gim'))].at(-1);
  const start = opening ? opening.index + opening[0].length : text.length;
  const closing = new RegExp(`</${tag}>`, 'i').exec(text.slice(start));
  if (!opening || !closing) return { content: '', rest: text };
  const before = text.slice(0, opening.index).trimEnd();
  const after = text.slice(start + closing.index + closing[0].length).trimStart();
  const fence = /(?:^|\n)```\w{0,20}$/.exec(before);
  const parts = fence && /^```(?:\n|$)/.test(after) ? [before.slice(0, fence.index), after.slice(3)] : [before, after];
  return { content: text.slice(start, start + closing.index), rest: parts.join('\n\n') };
}
