import type { Members, User } from '../../adapters/trackers/index.js';
import { hasCode } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { code, paragraphs } from '../../platform/markdown/index.js';
import type { Remark } from '../conversation/index.js';
import { forComment } from '../reports/index.js';
import { requestsInLastDay, type SubjectKey } from './events.js';
import { type Handling, refusal } from './handling.js';
import { isOwnCommand, ownCommand } from './own-commands.js';
import type { IntakeParts } from './parts.js';
import { isAlsoAPerson, isPerson } from './people.js';
import type { Post } from './post.js';
import { type CommandName, mentionsIn, ownNames, type Reading, readComment } from './reading.js';
import { commandList, usageLine } from './usage.js';

/** An issue or a pull request, as a place where people may talk to us. */
export interface Venue {
  key: SubjectKey;
  members: Members;
  /** What counts here without a mention: any request, only commands, or only those that are safe anywhere. */
  hears: 'requests' | 'commands' | 'mentions';
  /** The agent has asked something here, and waits. */
  isAsked: boolean;
  /** What that person last asked for here, if it was served or is being served. */
  lastRequestOf(login: string): Promise<Pick<Remark, 'body' | 'place'>[] | null>;
}

export type TypedCommand = Extract<Reading, { kind: 'command' }>;

export interface CommentRequest {
  author: User;
  /** The posts that ask for work. That of the `command` is among them. */
  posts: Post[];
  command: { post: Post; reading: TypedCommand } | null;
  mentionsUs: boolean;
}

/** Other bots have an `/accept` or a `/retry` of their own. */
const SAFE_ANYWHERE: CommandName[] = ['help', 'remember'];

type ReadPost = { post: Post; reading: Reading };

/**
 * Applies the rules of what starts nothing, and serves the commands that are the same everywhere. `serve` gets what is
 * left to do. Gives the reason where there is nothing to say, and null where it is too early to decide.
 */
export async function screenRequest(
  parts: IntakeParts,
  venue: Venue,
  posts: [Post, ...Post[]],
  serve: (request: CommentRequest) => Promise<Handling | null>,
): Promise<Handling | { skipped: string } | null> {
  const { people, settings, db } = parts;
  const { author } = posts[0];
  const self = await venue.members.self();
  if (!isPerson(author, self)) return { skipped: 'its author is a bot, or is gone' };
  if (posts.every((post) => post.asksNothing)) return { skipped: 'it is an approval, or was dismissed' };

  const names = await namesIn(db, venue, self, posts);
  const read: ReadPost[] = [];
  for (const post of posts) read.push({ post, reading: await readComment(post.body, names, venue.isAsked) });
  const asking = read.filter(({ reading }) => reading.kind !== 'nothing');
  if (asking.length === 0) return { skipped: 'it asks for nothing, or is addressed to someone else' };

  const { followup_requires_mention, followup_daily_limit } = await settings.read();
  const commands = asking.flatMap(({ post, reading }) => (reading.kind === 'command' ? { post, reading } : []));
  const mentionsUs = asking.some(({ reading }) => 'mentionsUs' in reading && reading.mentionsUs);
  const isDirect =
    mentionsUs || commands.some(({ reading }) => venue.hears !== 'mentions' || SAFE_ANYWHERE.includes(reading.name));
  if (!isDirect && (followup_requires_mention || venue.hears !== 'requests'))
    return { skipped: 'it does not mention us' };
  if (!(await people.mayStart(venue.members, author))) return { skipped: 'its author may not start work' };

  const taken = await requestsInLastDay(db, venue.key, author.login);
  // One answer for each limit, so that an account which answers all that we post runs dry.
  if (taken >= followup_daily_limit && !commands.some(({ reading }) => reading.name === 'stop')) {
    if (taken > followup_daily_limit) return { skipped: 'its author is past the daily limit' };
    const limit = `${code(author.login)} has made ${followup_daily_limit} requests here within 24 hours`;
    return refusal(`${limit}; wait, or have an administrator raise \`followup_daily_limit\`.`);
  }
  if (!isDirect && contentOf(await venue.lastRequestOf(author.login)) === contentOf(asking.map(({ post }) => post))) {
    const reason = `${code(author.login)} has repeated a request that was already served; mention ${code(`@${names[0]}`)} to have it done again.`;
    return { ...refusal(reason), marker: `repeated-${author.id}` };
  }
  return route(parts, venue, { author, mentionsUs, names }, asking, serve);
}

/** Where nobody has called us in, the login of an account that a person also uses means that person. */
async function namesIn(db: Database, venue: Venue, self: User, posts: Post[]): Promise<string[]> {
  const [login = '', ...others] = ownNames(self);
  const isInDoubt = venue.hears !== 'requests' && posts.some(({ body }) => mentionsIn(body).includes(login));
  return isInDoubt && (await isAlsoAPerson(db, venue.key.repository_id, self)) ? others : [login, ...others];
}

const contentOf = (remarks: Pick<Remark, 'body' | 'place'>[] | null) =>
  JSON.stringify(remarks?.map(({ body, place }) => [body.trim(), place?.path, place?.lines?.last]));

async function route(
  parts: IntakeParts,
  venue: Venue,
  { names, ...sender }: Pick<CommentRequest, 'author' | 'mentionsUs'> & { names: string[] },
  asking: ReadPost[],
  serve: (request: CommentRequest) => Promise<Handling | null>,
): Promise<Handling | null> {
  const request: CommentRequest = { ...sender, posts: [], command: null };
  const ownActs: NonNullable<Handling['act']>[] = [];
  for (const { post, reading } of asking) {
    if (reading.kind === 'unknown_command') continue;
    if (reading.kind === 'command' && isOwnCommand(reading)) {
      const { act, rest } = ownCommand(parts, venue.key, post, reading);
      ownActs.push(act);
      const remaining = await readComment(rest, names);
      const asksMore = remaining.kind === 'request' && (remaining.mentionsUs || venue.hears === 'requests');
      if (asksMore) request.posts.push({ ...post, body: rest });
      continue;
    }
    request.posts.push(post);
    if (reading.kind === 'command') request.command ??= { post, reading };
  }

  const unknown = asking[0]?.reading;
  if (request.posts.length + ownActs.length === 0 && unknown?.kind === 'unknown_command') {
    const reply = paragraphs(
      `Pullwright has no command ${code(`/${unknown.name}`)}. It has these:`,
      commandList(venue.key.subject),
    );
    // It may be another bot's command, so it is answered only the first time.
    return { act: async () => reply, reaction: 'confused', marker: `commands-${unknown.name}` };
  }

  const handling = request.posts.length > 0 ? await served(request, serve) : { reaction: '+1' as const };
  return (
    handling && {
      ...handling,
      async act(trx) {
        const replies = [];
        for (const act of [...ownActs, handling.act]) replies.push((await act?.(trx)) ?? null);
        return paragraphs(...replies);
      },
    }
  );
}

async function served(
  request: CommentRequest,
  serve: (request: CommentRequest) => Promise<Handling | null>,
): Promise<Handling | null> {
  try {
    return await serve(request);
  } catch (error) {
    if (!hasCode(error, 'invalid_input', 'too_large', 'unknown_agent', 'unknown_model', 'conflict')) throw error;
    const usage = request.command && error.code !== 'conflict' && `Usage: ${usageLine(request.command.reading.name)}`;
    return refusal(paragraphs(forComment(error.message, 4000), usage));
  }
}
