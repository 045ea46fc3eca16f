import { setTimeout as sleep } from 'node:timers/promises';
import type { Context } from 'hono';
import { type SSEStreamingApi, streamSSE } from 'hono/streaming';
import { InvalidField, PullwrightError } from '../../../contract/index.js';
import type { Caller } from '../../../domain/access/index.js';
import { visibleTask } from '../../../engine/intake/index.js';
import { endOfFeed } from '../../../platform/database/index.js';
import { Feed, type LiveEvent, type Position } from '../feed.js';
import type { ApiParts, RawHandlers } from '../types.js';

const POLL_INTERVAL_MS = 250;
/** Proxies close a connection that stays silent. */
const HEARTBEAT_MS = 15_000;
const RECONNECT_MS = 1000;
const MAX_STREAMS = 50;

export function eventHandlers(parts: ApiParts) {
  const { db, tasks, logs, logger, stopping } = parts;
  const open = new Map<string, number>();
  const count = (memberId: string, change: number) => open.set(memberId, (open.get(memberId) ?? 0) + change);

  async function startOf({ req }: Context, taskId: string | undefined): Promise<Position> {
    const last = req.header('Last-Event-ID') || req.query('lastEventId');
    if (last) {
      const [, timeline, inbox, log] = /^(\d{1,15})-(\d{1,15})-(\d{1,15})$/.exec(last) ?? [];
      if (!log) throw new InvalidField('Last-Event-ID', 'is not valid; send the id of an event, or none');
      return { timeline: Number(timeline), inbox: Number(inbox), log: Number(log) };
    }
    const logAfter = req.query('logAfter');
    if (logAfter && !/^\d{1,15}$/.test(logAfter)) throw new InvalidField('logAfter', "is not a log's cursor; send one");
    const log = logAfter || (taskId && (await logs.tail(taskId)).cursor);
    return { timeline: await endOfFeed(db, 'task_events'), inbox: await endOfFeed(db, 'inbox'), log: Number(log ?? 0) };
  }

  /** The caller is looked up in each round: a stream must not outlast a demotion or a revoked token. */
  async function relay(stream: SSEStreamingApi, feed: Feed, authenticate: () => Promise<Caller | null>) {
    let sentAt = 0;
    const send = ([event, data]: LiveEvent, retry?: number) => {
      const { timeline, inbox, log } = feed.position;
      sentAt = Date.now();
      return stream.writeSSE({ event, data: JSON.stringify(data), id: `${timeline}-${inbox}-${log}`, retry });
    };
    await send(['ready', {}], RECONNECT_MS);
    while (!stream.aborted && !stopping?.aborted) {
      const caller = await authenticate();
      if (!caller) return;
      for await (const event of feed.news(caller)) await send(event);
      if (Date.now() - sentAt > HEARTBEAT_MS) {
        sentAt = Date.now();
        await stream.write(':\n\n');
      }
      await sleep(feed.behind ? 0 : POLL_INTERVAL_MS);
    }
  }

  return {
    async streamEvents(context, caller, { authenticate }) {
      const asked = context.req.query('task');
      const taskId = asked ? (await visibleTask(tasks, caller, asked)).id : undefined;
      const feed = new Feed(parts, await startOf(context, taskId), taskId, await parts.access.audit.newestId());
      // Nobody would read the stream, or end it.
      if (context.req.raw.method === 'HEAD') return context.body(null);
      if ((open.get(caller.memberId) ?? 0) >= MAX_STREAMS) {
        throw new PullwrightError('rate_limited', `You have ${MAX_STREAMS} event streams open; close some.`);
      }
      count(caller.memberId, 1);
      context.header('X-Accel-Buffering', 'no');
      const response = streamSSE(context, async (stream) => {
        context.req.raw.signal.addEventListener('abort', () => stream.abort());
        if (context.req.raw.signal.aborted) stream.abort();
        await relay(stream, feed, authenticate).catch((error) => {
          if (!stopping?.aborted) logger.warn({ err: error }, 'An event stream broke off');
        });
        count(caller.memberId, -1);
      });
      // Kept alive, the connection would hold up a stop.
      response.headers.set('Connection', 'close');
      return response;
    },
  } satisfies Partial<RawHandlers>;
}
