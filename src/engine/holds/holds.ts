import { hasCode, isTransient, messageOf, type Repository } from '../../contract/index.js';
import type { Inbox } from '../../domain/inbox/index.js';
import { backoffMs } from '../../platform/async/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Queue } from '../queue/index.js';
import type { NextRun, Scheduler, Topic } from '../scheduler/index.js';
import { isRemoved } from '../tasks/index.js';
import { type ProbeParts, probeRepository } from './probe.js';

const PROBE_TOPIC = 'probe';
const REPOSITORY = 'repository:';
const ACCOUNT = 'account:';
const REPOSITORY_PROBES = { firstMs: 1000, maxMs: 60_000 };
/** No provider says for free whether a key has credit, so the probe is a task, and is tried less often. */
const ACCOUNT_PROBES = { firstMs: 60_000, maxMs: 30 * 60_000 };
/** For a job that began to wait just as its hold was lifted. */
const MAX_JOB_WAIT_MS = 5 * 60_000;

export type Hold = Omit<Tables['holds'], 'dismissed_at'>;

interface HoldParts extends ProbeParts {
  db: Database;
  inbox: Inbox;
  queue: Queue;
  scheduler: Scheduler;
  redactor: Redactor;
}

export const repositoryHold = (repositoryId: string) => REPOSITORY + repositoryId;
export const accountHold = (accountKey: string) => ACCOUNT + accountKey;

/** The page of the web UI on which it is mended. */
export const holdPath = (key: string) => (key.startsWith(ACCOUNT) ? '/agents' : '/settings/integrations');

/** An error that a broken connection would cause, though other things can too. */
export const maySuggestConnection = (error: unknown) =>
  hasCode(error, 'forge_unauthorized', 'forge_not_found', 'git_unauthorized', 'git_failed', 'invalid_config');

/**
 * Connections that do not work. All that needs one waits for the signal that has the hold's key, after one notice, and
 * goes on when a probe passes.
 */
export class Holds {
  constructor(private readonly parts: HoldParts) {}

  find(key: string, db = this.parts.db): Promise<Hold | undefined> {
    return db.selectFrom('holds').selectAll().where('key', '=', key).executeTakeFirst();
  }

  /** After an error that `maySuggestConnection`. The probe decides whether the connection is at fault. */
  async examine(repositoryId: string): Promise<Hold | 'renamed' | 'works'> {
    // Nobody would mend its connection.
    if (await isRemoved(this.parts.db, repositoryId)) return 'works';
    const known = await this.find(repositoryHold(repositoryId));
    if (known) return known;
    const repository = await this.parts.repos.get(repositoryId);
    try {
      return await probeRepository(this.parts, repository);
    } catch (error) {
      if (isTransient(error)) throw error;
      return this.holdRepository(repository, error);
    }
  }

  /** For a scheduled job that uses a repository's forge or tracker. */
  async unlessHeld(repositoryId: string, work: () => Promise<NextRun>): Promise<NextRun> {
    try {
      return await work();
    } catch (error) {
      const found = maySuggestConnection(error) ? await this.examine(repositoryId) : 'works';
      if (found === 'works') throw error;
      return found === 'renamed' ? Date.now() : { signal: found.key, at: Date.now() + MAX_JOB_WAIT_MS };
    }
  }

  /** The provider refused the agent's key or login, or its credit is used up. */
  holdAccount(accountKey: string, alias: string, message: string): Promise<Hold> {
    const key = accountHold(accountKey);
    return this.place(
      { key, connection: key, message },
      { title: `Work waits for the agent ${alias}` },
      ACCOUNT_PROBES,
    );
  }

  /** After a change of configuration, which may have mended any of them. */
  async probeNow(): Promise<void> {
    for (const key of await this.keys()) await this.parts.scheduler.schedule(this.parts.db, PROBE_TOPIC, key);
  }

  async lift(key: string): Promise<void> {
    const { db, queue, scheduler } = this.parts;
    if (!(await this.find(key))) return;
    await inTransaction(db, async (trx) => {
      await trx.deleteFrom('holds').where('key', '=', key).execute();
      await queue.wake(trx, { signal: key });
      await scheduler.signal(trx, key);
    });
  }

  readonly probes: Topic = {
    name: PROBE_TOPIC,
    recurringKeys: () => this.keys(),
    run: async (key, { count }) => {
      if (!(await this.find(key))) return null;
      const isAccount = key.startsWith(ACCOUNT);
      const isMended = await (isAccount ? this.letOneTaskTry(key) : this.repositoryWorks(key.slice(REPOSITORY.length)));
      if (!isMended) return Date.now() + backoffMs(count, isAccount ? ACCOUNT_PROBES : REPOSITORY_PROBES);
      await this.lift(key);
      return null;
    },
  };

  private async keys(): Promise<string[]> {
    return (await this.parts.db.selectFrom('holds').select('key').execute()).map(({ key }) => key);
  }

  private async repositoryWorks(id: string): Promise<boolean> {
    if (await isRemoved(this.parts.db, id)) return true;
    return probeRepository(this.parts, await this.parts.repos.get(id)).then(
      () => true,
      () => false,
    );
  }

  /** The task lifts the hold once its provider answers. True when no task waits, so that the next one is the probe. */
  private letOneTaskTry(key: string): Promise<boolean> {
    return inTransaction(this.parts.db, async (trx) => {
      const entries = trx.selectFrom('task_queue').select('task_id');
      const trial = (await this.find(key, trx))?.trial_task_id;
      if (trial && (await entries.where('task_id', '=', trial).where('status', 'in', ['ready', 'active']).execute())[0])
        return false;
      // They take turns, since a provider may refuse only one task's model.
      const first = await entries
        .where('signal', '=', key)
        .orderBy('retries')
        .orderBy('position')
        .limit(1)
        .executeTakeFirst();
      if (!first) return true;
      await trx.updateTable('holds').set({ trial_task_id: first.task_id }).where('key', '=', key).execute();
      await this.parts.queue.wake(trx, first);
      return false;
    });
  }

  private holdRepository({ id, name, forge }: Repository, error: unknown): Promise<Hold> {
    const key = repositoryHold(id);
    // A refused token is one fault, however many repositories it serves.
    const isShared = hasCode(error, 'forge_unauthorized', 'invalid_config');
    const notice = isShared
      ? { title: `Work waits for the connection to ${forge}` }
      : { title: `Work waits for ${name}`, repositoryId: id };
    const hold = { key, connection: isShared ? `forge:${forge}` : key, message: messageOf(error) };
    return this.place(hold, notice, REPOSITORY_PROBES);
  }

  private place(
    fault: Pick<Hold, 'key' | 'connection' | 'message'>,
    notice: { title: string; repositoryId?: string },
    { firstMs }: { firstMs: number },
  ): Promise<Hold> {
    const { db, inbox, scheduler, redactor } = this.parts;
    const hold = { ...fault, message: redactor.redact(fault.message), since: Date.now(), trial_task_id: null };
    return inTransaction(db, async (trx) => {
      const related = await trx.selectFrom('holds').select('key').where('connection', '=', hold.connection).execute();
      await trx
        .insertInto('holds')
        .values(hold)
        .onConflict((conflict) => conflict.column('key').doUpdateSet({ message: hold.message, trial_task_id: null }))
        .execute();
      if (!related.some(({ key }) => key === hold.key)) {
        await scheduler.schedule(trx, PROBE_TOPIC, hold.key, Date.now() + firstMs);
      }
      if (related.length > 0) return hold;
      const body = `${hold.message} Nothing is lost: the work goes on by itself when this is mended.`;
      await inbox.add(trx, {
        key: `hold:${hold.connection}:${hold.since}`,
        severity: 'error',
        body,
        path: holdPath(hold.key),
        ...notice,
      });
      return hold;
    });
  }
}
