/** What an agent says of its own work. It can lower the outcome, and never raise it. */
export type AgentStatus = 'done' | 'partial' | 'blocked' | 'answered';

/** Opens the prompt's request for a status. In an answer, it marks what comes before as an echo of the prompt. */
export const STATUS_REQUEST = 'Give your status on a line of its own, at the end of your final message:';

/** Models reach for near words, and "failed" must not be read as no tag at all, which is `done`. */
const spellings: Record<AgentStatus, string> = {
  done: 'done|completed?|finished|success',
  partial: 'partial(?:ly[ _-](?:done|completed?))?|incomplete|unfinished|not[ _-]done|failed',
  blocked: 'blocked|needs[ _-]input',
  answered: 'answered',
};
const WORDS = Object.entries(spellings).map(([status, words]) => `(?<${status}>${words})`);
const TAG = new RegExp(`< ?status ?>[\\s*\`"']{0,20}(?:${WORDS.join('|')})[\\s*\`"'.]{0,20}< ?/ ?status ?>`, 'gi');
const MAX_TAGS = 20;

const OTHER_TAGS = 'commit-message|pr-title|pr-summary|replies|lesson';
const OPENS_LINE = new RegExp(
  `(?:(?<=^|\\n)[ \\t*_\`-]{0,12}(?:status[*:]{1,3}[ *\`]{0,4})?|(?<=</(?:${OTHER_TAGS})>)[ \\t]{0,8})$`,
  'i',
);
const CLOSES_LINE = new RegExp(`^[ \\t*_\`.]{0,12}(?=\\r?\\n|$|</?(?:${OTHER_TAGS})>)`, 'i');
const FENCE = /^ {0,3}(?:```|~~~)[\w-]{0,20}[ \t]{0,8}\r?$/gm;

/** An answer's last status, and the answer without it. A tag that is talked about, or is part of a sample, stays text. */
export function readStatus(answer: string): { status: AgentStatus; rest: string } {
  const echoEnd = answer.lastIndexOf(STATUS_REQUEST);
  const tags = [...answer.matchAll(TAG)].filter(({ index }) => index > echoEnd).slice(-MAX_TAGS);
  let status: AgentStatus | undefined;
  let rest = answer;
  for (const tag of tags.reverse()) {
    // Taking a later tag out leaves this one where it was.
    const without = withoutTag(rest.slice(0, tag.index), rest.slice(tag.index + tag[0].length));
    if (without === null) continue;
    status ??= (Object.keys(spellings) as AgentStatus[]).find((name) => tag.groups?.[name]);
    rest = without;
  }
  return status ? { status, rest: rest.trim() } : { status: 'done', rest: answer };
}

/** Joins the text around a tag. Null when the tag is not a status. */
function withoutTag(before: string, after: string): string | null {
  const opening = OPENS_LINE.exec(before.slice(-100));
  const closing = CLOSES_LINE.exec(after);
  const head = before.slice(0, before.length - (opening?.[0].length ?? 0));
  const tail = after.slice(closing?.[0].length ?? 0);

  const fences = [...before.matchAll(FENCE)];
  const fence = fences.length % 2 === 1 ? fences.at(-1) : undefined;
  const [fenceEnd] = fence ? tail.matchAll(FENCE) : [];
  if (fence && fenceEnd) {
    const [above, below] = [head.slice(fence.index + fence[0].length), tail.slice(0, fenceEnd.index)];
    const beyond = tail.slice(fenceEnd.index + fenceEnd[0].length);
    if (!opening || !holdsOnlyTags(below) || !(holdsOnlyTags(above) || holdsOnlyTags(beyond))) return null;
    return (above + below).trim() === '' ? head.slice(0, fence.index) + beyond : head + tail;
  }

  const standsAlone = opening && closing;
  const opensAnswer = before.trim() === '' && !/^ ?[\p{Ll},]/u.test(after);
  const endsProse = closing?.[0].trim() === '' && (/[.!?] {1,4}$/.test(before.slice(-5)) || holdsOnlyTags(tail));
  const isQuoted = /^ {0,3}>/.test(before.slice(before.lastIndexOf('\n') + 1));
  return standsAlone || opensAnswer || (endsProse && !isQuoted) ? head + tail : null;
}

function holdsOnlyTags(text: string): boolean {
  let rest = text.replace(TAG, '').toLowerCase();
  for (const name of OTHER_TAGS.split('|')) {
    const [start, end] = [rest.indexOf(`<${name}>`), rest.lastIndexOf(`</${name}>`)];
    if (start >= 0 && end > start) rest = rest.slice(0, start) + rest.slice(end + `</${name}>`.length);
  }
  return rest.trim() === '';
}
