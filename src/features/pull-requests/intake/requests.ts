import type { User } from '../../../adapters/trackers/index.js';
import { hasCode } from '../../../contract/index.js';
import { code, inline, paragraphs } from '../../../platform/markdown/index.js';
import { isPerson } from '../approval.js';
import { remarksOf } from '../input.js';
import { type PullPost, toRemark } from '../posts.js';
import { namesOf, type Reading, readComment } from '../reading.js';
import { decideOnce, requestsInLastDay } from './events.js';
import { planFollowUp, planners } from './plan.js';
import { carryOut, type Response } from './respond.js';
import { usageLine, usages } from './usage.js';
import type { WatchedPull } from './watched.js';

type ReadPost = { post: PullPost; reading: Reading };
type Decision = { skipped: string } | Response;

/** Decides a comment, or the parts of one review, once and for all. */
export async function considerRequest(watched: WatchedPull, posts: [PullPost, ...PullPost[]]): Promise<void> {
  const [first] = posts;
  const decision = await decide(watched, posts, first.author);
  const events = posts.map(({ key }) => key);
  const by = first.author?.login;
  const taken = await ('skipped' in decision
    ? decideOnce(watched.parts.db, watched.key, { events })
    : decideOnce(watched.parts.db, watched.key, { events, takenFrom: by }, (trx) =>
        carryOut(watched, trx, posts, decision),
      ));
  if (taken) watched.log('skipped' in decision ? `Not started: ${decision.skipped}` : 'Took a request', { events, by });
}

async function decide(watched: WatchedPull, posts: PullPost[], author: User | null): Promise<Decision> {
  const { people, settings, db } = watched.parts;
  const { pullRequests } = watched;
  const self = await pullRequests.self();
  if (!isPerson(author, self)) {
    return { skipped: 'its author is a bot, or is gone' };
  }
  if (posts.every((post) => post.asksNothing)) return { skipped: 'it is an approval, or was dismissed' };
  if (!(await people.mayStart(pullRequests, author))) return { skipped: 'its author may not start work' };
  const names = namesOf(self);
  const read: ReadPost[] = [];
  for (const post of posts) read.push({ post, reading: await readComment(post.body, names) });
  const asking = read.filter(({ reading }) => reading.kind !== 'nothing');
  if (asking.length === 0) return { skipped: 'it asks for nothing, or is addressed to someone else' };

  const command = asking.find(({ reading }) => reading.kind === 'command');
  const { followup_requires_mention, followup_daily_limit } = await settings.read();
  const direct = command !== undefined || asking.some(({ reading }) => 'mentionsUs' in reading && reading.mentionsUs);
  if (followup_requires_mention && !direct) return { skipped: 'it does not mention us' };

  const stops = command?.reading.kind === 'command' && command.reading.name === 'stop';
  const taken = await requestsInLastDay(db, watched.key, author.login);
  // One answer for each limit, so that an account which answers all that we post runs dry.
  if (!stops && taken >= followup_daily_limit) {
    if (taken > followup_daily_limit) return { skipped: 'its author is past the daily limit' };
    const limit = `${code(author.login)} has made ${followup_daily_limit} requests here within 24 hours`;
    return refusal(`${limit}; wait, raise \`followup_daily_limit\`, or use \`pullwright task followup\`.`);
  }
  if (!direct && (await repeatsLastRequest(watched, author, asking))) {
    const reason = `${code(author.login)} has repeated a request that was already served; mention ${code(`@${names[0]}`)} to have it done again.`;
    return { ...refusal(reason), marker: `repeated-${author.id}` };
  }
  return planFor(watched, asking, command);
}

function refusal(reason: string): Response {
  return { plan: { tasks: [], reply: `**Not started.** ${reason}` }, refused: true };
}

async function repeatsLastRequest(watched: WatchedPull, author: User, asking: ReadPost[]): Promise<boolean> {
  const last = (await watched.history()).findLast((task) => task.requestedBy === author.login);
  if (!last || ![null, 'done', 'needs_review', 'answered', 'no_changes'].includes(last.outcome)) return false;
  const content = (remarks: { body: string; place?: PullPost['place'] }[]) =>
    JSON.stringify(remarks.map(({ body, place }) => [body.trim(), place?.path, place?.lines?.last]));
  return content(remarksOf(last)) === content(asking.map(({ post }) => post));
}

async function planFor(watched: WatchedPull, asking: ReadPost[], command: ReadPost | undefined): Promise<Decision> {
  const requests = asking.filter(({ reading }) => reading.kind !== 'unknown_command');
  const unknown = asking[0]?.reading;
  if (requests.length === 0 && unknown?.kind === 'unknown_command') {
    const list = Object.values(usages).map((usage) => `- ${usageLine(usage)}`);
    const reply = paragraphs(`Pullwright has no command ${code(`/${unknown.name}`)}. It has these:`, list.join('\n'));
    // It may be another bot's command, so it is answered only the first time.
    return { plan: { tasks: [], reply }, refused: true, marker: `commands-${unknown.name}` };
  }

  const remarks = (text: string) =>
    requests.map((each) => toRemark(each === command ? { ...each.post, body: text } : each.post));
  const typed = command?.reading.kind === 'command' ? command.reading : null;
  try {
    return { plan: await (typed ? planners[typed.name](watched, typed, remarks) : planFollowUp(watched, remarks(''))) };
  } catch (error) {
    if (!hasCode(error, 'invalid_input', 'unknown_agent', 'unknown_model', 'conflict')) throw error;
    const usage = typed && error.code !== 'conflict' && `Usage: ${usageLine(usages[typed.name])}`;
    return refusal(paragraphs(inline(error.message, 4000), usage));
  }
}
