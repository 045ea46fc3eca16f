import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { hasCode, isTerminal } from '../../../src/contract/index.js';
import { presenceLease } from '../../../src/engine/tasks/index.js';
import { holdLease } from '../../../src/platform/database/index.js';
import { bothDatabases } from '../../support/databases.js';
import { GRACE, openDb, world } from './world.js';

const CAP_USD = 3;
const PARALLEL = 2;
const LIMITS = { infra_lost: 1, provider_error: 2 };

afterEach(() => vi.useRealTimers());

const pass = (ms: number) => vi.setSystemTime(Date.now() + ms);

const action = fc.record({
  name: fc.constantFrom(
    ...[
      'create',
      'create',
      'claim',
      'claim',
      'claim',
      'run',
      'run',
      'spend',
      'spend',
      'complete',
      'providerError',
      'wait',
    ],
    ...['cancel', 'retry', 'restart', 'renew', 'tick', 'tick', 'reconcile', 'reconcile', 'decide'],
  ),
  worker: fc.nat(1),
  pick: fc.nat(20),
});

describe.each(bothDatabases())('on %s', (_name, address) => {
  let db;
  beforeEach(async (context) => {
    db = await openDb(await address(context));
  });

  test('under random events, restarts and two workers, the task rules hold', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const seen = new Set();

    await fc.assert(
      fc.asyncProperty(fc.array(action, { minLength: 60, maxLength: 120 }), async (actions) => {
        for (const table of ['task_queue', 'tasks']) await db.deleteFrom(table).execute();
        const { tasks, create, newWorker, replacements } = world(db);
        const workers = [0, 1].map(() => ({ claims: newWorker(), leases: [] }));
        const endings = new Map();
        const choose = (list, pick) => list[pick % list.length];

        async function reconcile({ claims }) {
          for (const id of await claims.sightOrphans(GRACE, 100)) {
            const lease = await claims.seizeOrphan(id);
            await lease?.end({ state: 'failed', message: 'Orphaned', error: 'Orphaned', replacement: 'infra_lost' });
          }
        }
        const decide = async () => {
          const pending = await replacements.pending(100);
          await Promise.all([...pending, ...pending].map((task) => replacements.decide(task.id, LIMITS, null)));
        };
        // Leases are kept after they are released or lost, so that stale workers keep trying to write.
        const onLease = {
          async run(lease) {
            if (!(await lease.takeCapacity(PARALLEL, null)))
              return lease.park({ state: 'queued', reason: 'capacity', until: 0, message: '' });
            await lease.advance(
              'running',
              '',
              lease.task.budgetUsd === null ? { budget: { usd: CAP_USD, source: 'task' } } : {},
            );
          },
          spend: (lease) =>
            lease.remainingBudget('key') > 0 && lease.charge({ inputTokens: 1, outputTokens: 1, costUsd: 1 }, 'key'),
          complete: (lease) => lease.end({ state: 'completed', message: '' }),
          providerError: (lease) =>
            lease.end({ state: 'failed', message: '', error: '529', replacement: 'provider_error' }),
          wait: (lease) =>
            lease.park({ state: 'waiting', reason: 'usage_limit', until: Date.now() + GRACE, message: '' }),
        };
        const onWorker = {
          create: (_, pick) => create(choose(['a', 'b'], pick)),
          claim: async (worker) => worker.leases.push(...[await worker.claims.next()].filter(Boolean)),
          restart: (worker) => Object.assign(worker, { claims: newWorker(), leases: [] }),
          renew: ({ claims, leases }) => leases.length > 0 && claims.renew(leases),
          tick: () => pass(GRACE),
          reconcile,
          decide,
        };
        const onTask = { cancel: (id) => tasks.cancel(id, 'cancelled_by_user'), retry: (id) => tasks.retry(id, {}) };
        const rows = () =>
          db
            .selectFrom('tasks')
            .leftJoin('task_queue', 'task_id', 'uid')
            .selectAll('tasks')
            .select(['task_id', 'lease_id', 'holds_capacity'])
            .orderBy('id')
            .execute();

        async function checkRules() {
          const all = await rows();
          for (const row of all) {
            const ending = [row.state, row.terminal_reason, row.error];
            if (endings.has(row.uid)) expect(ending).toEqual(endings.get(row.uid));
            else if (isTerminal(row.state)) endings.set(row.uid, ending);
            const among = (column) => all.filter((other) => other[column] === row[column]);
            expect(all.filter((other) => other.replaces === row.uid).map((next) => next.uid)).toEqual(
              [row.replaced_by].filter(Boolean),
            );
            expect(among('lineage_root').reduce((sum, other) => sum + other.cost_usd, 0)).toBeLessThanOrEqual(CAP_USD);
            expect(among('repository_id').filter((other) => other.holds_capacity).length).toBeLessThanOrEqual(PARALLEL);
            expect(among('work_id').filter((other) => other.lease_id).length).toBeLessThanOrEqual(1);
            if (!row.replacement_cause) continue;
            seen.add(row.replacement_cause);
            const sameCause = among('lineage_root').filter(
              (other) => other.replacement_cause === row.replacement_cause,
            );
            expect(sameCause.length).toBeLessThanOrEqual(LIMITS[row.replacement_cause]);
          }
        }

        for (const { name, worker: index, pick } of actions) {
          const worker = workers[index];
          const [lease, task] = [choose(worker.leases.slice(-3), pick), choose(await rows(), pick)];
          try {
            if (lease) await onLease[name]?.(lease);
            if (task) await onTask[name]?.(task.uid);
            await onWorker[name]?.(worker, pick);
          } catch (error) {
            if (!hasCode(error, 'lease_lost', 'conflict')) throw error;
            seen.add(error.code);
          }
          await checkRules();
        }

        // Both workers die, and one healthy worker must then bring every task to an end.
        const claims = newWorker();
        for (let round = 0; round < 3; round++) {
          pass(GRACE);
          await reconcile({ claims });
          await decide();
        }
        for (let lease = await claims.next(); lease; lease = await claims.next()) await onLease.complete(lease);
        await checkRules();
        expect(
          (await rows()).filter((row) => !isTerminal(row.state) || row.task_id || row.pending_replacement),
        ).toEqual([]);
      }),
      { numRuns: 25 },
    );
    expect([...seen].sort()).toEqual(['conflict', 'infra_lost', 'lease_lost', 'provider_error']);
  });

  test('an orphan is taken over only after two sightings a grace window apart, and a renewal clears the first', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { create, newWorker } = world(db);
    const [worker, reconciler] = [newWorker(), newWorker()];
    const { id } = await create();
    const lease = await worker.next();
    const sightAfter = (ms) => pass(ms) && reconciler.sightOrphans(GRACE, 10);
    expect([await sightAfter(GRACE), await sightAfter(GRACE - 1)]).toEqual([[], []]);
    await worker.renew([lease]);
    expect([await sightAfter(GRACE), await sightAfter(GRACE)]).toEqual([[], [id]]);
    await reconciler.seizeOrphan(id);
    await expect(lease.record('late', {})).rejects.toMatchObject({ code: 'lease_lost' });
    expect(await worker.toStop([lease])).toEqual([lease]);
  });

  test('a reserved task is left to its worker, and is an orphan once that is gone', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { create, newWorker } = world(db);
    await holdLease(db, presenceLease('terminal'), 'terminal', 5 * GRACE);
    const { id } = await create('a', { reservedFor: 'terminal' });
    const service = newWorker();
    const sightAfter = (ms) => pass(ms) && service.sightOrphans(GRACE, 10);
    expect([await service.next(), await sightAfter(GRACE), await sightAfter(GRACE)]).toEqual([null, [], []]);
    expect([await sightAfter(5 * GRACE), await sightAfter(GRACE)]).toEqual([[], [id]]);
  });

  test("a subscription's use counts toward a task's own cap, and toward neither default", async () => {
    const { tasks, create, newWorker } = world(db);
    const remaining = [];
    for (const source of ['instance', 'task']) {
      await create();
      const lease = await newWorker().next();
      await lease.update({ budget: { usd: 5, source } });
      await lease.charge({ inputTokens: 1, outputTokens: 1, costUsd: 4 }, 'subscription');
      remaining.push([lease.remainingBudget('subscription'), lease.remainingBudget('key')]);
    }
    expect(remaining).toEqual([
      [null, 5],
      [1, 1],
    ]);
    expect(await tasks.metrics()).toMatchObject({ spentTodayUsd: 0, costUsd: 0, estimatedSubscriptionUsd: 8 });
  });

  test.each([
    ['disabled', { infra_lost: 0, provider_error: 0 }, null, 0],
    ['budget_exhausted', LIMITS, null, CAP_USD],
    ['issue_closed', LIMITS, 'issue_closed', 0],
  ])('no replacement follows when the reason is %s', async (reason, limits, veto, costUsd) => {
    const { tasks, create, newWorker, replacements } = world(db);
    const { id } = await create();
    const lease = await newWorker().next();
    await lease.update({ budget: { usd: CAP_USD, source: 'task' } });
    await lease.charge({ inputTokens: 0, outputTokens: 0, costUsd }, 'key');
    await lease.end({ state: 'failed', message: '', replacement: 'infra_lost' });
    await replacements.decide(id, limits, veto);
    expect(await tasks.list({})).toMatchObject([{ id, pendingReplacement: null, replacedByTaskId: null }]);
    expect(await tasks.events(id)).toContainEqual(
      expect.objectContaining({ type: 'replacement.skipped', data: expect.objectContaining({ reason }) }),
    );
  });

  test('search takes its text literally, and a key makes one task', async () => {
    const { tasks, create } = world(db);
    const made = await Promise.all([1, 2].map(() => create('a', { title: 'Fix 100% CPU', idempotencyKey: 'k' })));
    await create('a', { title: 'Fix 1000 bugs' });
    expect((await tasks.list({ search: '100% cpu' })).map((task) => task.id)).toEqual([made[1].id]);
    expect((await tasks.get(made[0].id.slice(0, 8))).id).toBe(made[1].id);
  });
});
