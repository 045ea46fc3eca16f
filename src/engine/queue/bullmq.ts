import { Queue as BullQueue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { messageOf } from '../../contract/index.js';
import type { Logger } from '../../platform/config/index.js';
import type { Queue } from './types.js';

const QUEUE_NAME = 'pullwright';
const WARNING_INTERVAL_MS = 60_000;

/** Each job is named for its task's job type, and holds only the task's id. The database decides who runs the task. */
export function createBullQueue(url: string, logger: Logger): Queue {
  let warnedAt = 0;
  function warn(error: unknown): void {
    if (Date.now() - warnedAt < WARNING_INTERVAL_MS) return;
    warnedAt = Date.now();
    logger.warn(`Redis cannot be used (${messageOf(error)}), so tasks may start a second late; check REDIS_URL.`);
  }

  // BullMQ's workers need commands to wait for the connection, however long it is down.
  const connection = new Redis(url, { maxRetriesPerRequest: null }).on('error', warn);
  const jobs = new BullQueue(QUEUE_NAME, { connection, skipWaitingForReady: true }).on('error', warn);
  const listeners = new Set<() => void>();
  let worker: Worker | undefined;
  let room: { opened: Promise<void>; open(): void } | null = null;

  /** A worker takes one job at a time, so holding this one until there is room leaves the next ones to the others. */
  async function take(): Promise<void> {
    await room?.opened;
    for (const listener of listeners) listener();
  }

  function setRoom(hasRoom: boolean): void {
    if (hasRoom) {
      room?.open();
      room = null;
    } else if (!room) {
      let open = () => {};
      room = { opened: new Promise((resolve) => (open = resolve)), open };
    }
  }

  return {
    wake({ id, jobType }) {
      // Signals must not pile up in memory during an outage.
      if (connection.status === 'reconnecting') return;
      jobs.add(jobType, { taskId: id }, { removeOnComplete: true, removeOnFail: true }).catch(warn);
    },
    listen(onWake) {
      listeners.add(onWake);
      worker ??= new Worker(QUEUE_NAME, take, { connection }).on('error', warn);
    },
    setRoom,
    async close() {
      listeners.clear();
      await worker?.close(true);
      setRoom(true);
      connection.disconnect();
      await jobs.close();
    },
  };
}
