import { randomUUID } from 'node:crypto';
import type { Issue, Tracker } from '../../adapters/forges/index.js';
import { isTransient, messageOf, type Repository } from '../../contract/index.js';
import { eachOf, fingerprintOf, settledFingerprints } from '../../engine/intake/index.js';
import { activeIssueTasks, type IntakeParts, lookAt } from '../../features/issues/index.js';
import { pollPulls } from '../../features/pull-requests/index.js';
import { Lanes } from '../../platform/async/index.js';
import { holdLease, releaseLease } from '../../platform/database/index.js';

const LEASE = 'intake:polling';
const LONGEST_TICK_MS = 5000;
const SHORTEST_LEASE_MS = 2000;
const FAILURES_BEFORE_NOTICE = 5;

export async function labelledIssues(tracker: Tracker, triggers: string[]): Promise<Issue[]> {
  const issues = new Map<number, Issue>();
  for (const trigger of triggers) {
    for (const issue of await tracker.labelledIssues(trigger)) issues.set(issue.number, issue);
  }
  return [...issues.values()].sort((one, other) => one.number - other.number);
}

export function pollRepository(parts: IntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  return eachOf([() => pollIssues(parts, repository, signal), () => pollPulls(parts, repository, signal)], signal);
}

/** Looks at the issues of active tasks, and at labelled ones that changed. */
async function pollIssues(parts: IntakeParts, repository: Repository, signal?: AbortSignal): Promise<void> {
  const { tracker } = parts.repos.forge(repository);
  if (!tracker) return;
  const settled = await settledFingerprints(parts.db, repository.id);
  const look = (number: number) => () => lookAt(parts, repository, number, settled.get(number));
  const active = new Set((await activeIssueTasks(parts.tasks, repository)).flatMap((task) => task.issueNumber ?? []));
  async function lookAtChanged(labelled: Issue[]) {
    const changed = labelled.filter(
      (issue) => !active.has(issue.number) && settled.get(issue.number) !== fingerprintOf(issue),
    );
    await eachOf(
      changed.map(({ number }) => look(number)),
      signal,
    );
  }
  await eachOf([...[...active].map(look), () => labelledIssues(tracker, parts.triggers).then(lookAtChanged)], signal);
}

/** Polls every watched repository, each at its own pace, while this process holds the polling lease. */
export class Poller {
  private readonly holder = randomUUID();
  private readonly lanes = new Lanes((err, lane) => this.parts.logger.error({ err, lane }, 'Polling failed'));
  private readonly progress = new Map<string, { dueAt: number; failures: number }>();
  private readonly stopped = new AbortController();
  private readonly tickMs: number;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: IntakeParts,
    private readonly intervalMs: number,
  ) {
    this.tickMs = Math.min(intervalMs, LONGEST_TICK_MS);
  }

  start(): void {
    const tick = () => void this.lanes.run('tick', () => this.tick());
    this.timer ??= setInterval(tick, this.tickMs);
    tick();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.stopped.abort();
    await this.lanes.idle();
    await releaseLease(this.parts.db, LEASE, this.holder);
  }

  private async tick(): Promise<void> {
    if (!(await holdLease(this.parts.db, LEASE, this.holder, Math.max(3 * this.tickMs, SHORTEST_LEASE_MS)))) return;
    for (const repository of await this.parts.repos.list()) {
      const dueAt = this.progress.get(repository.id)?.dueAt ?? 0;
      if (dueAt <= Date.now()) void this.lanes.run(repository.id, () => this.poll(repository));
    }
  }

  private async poll(repository: Repository): Promise<void> {
    // Half a tick early, so that a timer's jitter does not put the next poll off by a whole one.
    const dueAt = Date.now() + this.intervalMs - this.tickMs / 2;
    try {
      await pollRepository(this.parts, repository, this.stopped.signal);
      this.progress.set(repository.id, { dueAt, failures: 0 });
    } catch (error) {
      const failures = (this.progress.get(repository.id)?.failures ?? 0) + 1;
      const notBefore = Date.now() + ((isTransient(error) && error.retryAfterMs) || 0);
      this.progress.set(repository.id, { dueAt: Math.max(dueAt, notBefore), failures });
      this.parts.logger.warn({ repository: repository.name, failures }, `Polling failed: ${messageOf(error)}`);
      if (failures === FAILURES_BEFORE_NOTICE) await this.notify(repository, error);
    }
  }

  private notify(repository: Repository, error: unknown): Promise<void> {
    return this.parts.inbox.add(this.parts.db, {
      // The date keeps restarts, and a forge that comes and goes, from repeating the notice.
      key: `polling:${repository.id}:${new Date().toISOString().slice(0, 10)}`,
      severity: 'error',
      title: `Polling ${repository.name} keeps failing`,
      body: `Its labelled issues may not start until this is fixed. ${messageOf(error)}`,
      repositoryId: repository.id,
    });
  }
}
