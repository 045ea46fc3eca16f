import { runningStates } from '../../../contract/index.js';
import { listedRepositories } from '../../../engine/intake/index.js';
import { countActive, readDays } from '../../../engine/tasks/index.js';
import { Attention, readFigures } from '../../overview/index.js';
import { sampleName } from '../sample.js';
import type { ApiParts, Handlers } from '../types.js';

const DAY_MS = 86_400_000;
const SHOWN = 20;

export function overviewHandlers(parts: ApiParts) {
  const { db, tasks, inbox, settings, environment } = parts;

  /** The sample, a trial of the checks and a replay are part of setting up. */
  async function hasHadTask(): Promise<boolean> {
    const real = db
      .selectFrom('repositories')
      .select('id')
      .where('name', '!=', await sampleName(environment));
    const asked = db
      .selectFrom('work_items')
      .select('id')
      .where('repository_id', 'in', real)
      .where('kind', 'not in', ['checks_trial', 'replay']);
    return (await asked.limit(1).executeTakeFirst()) !== undefined;
  }

  return {
    async getDashboard({ days }, caller) {
      const { repositoryIds, memberId } = caller;
      const counts = await countActive(db, repositoryIds);
      const count = (state: string) => counts.get(state) ?? 0;
      const { entries, total, byReason } = await new Attention(parts, caller).read({ limit: SHOWN });
      return {
        counts: {
          queued: count('queued'),
          waiting: count('waiting'),
          running: runningStates.reduce((sum, state) => sum + count(state), 0),
          unreadInbox: await inbox.countUnread({ memberId, repositoryIds }),
        },
        running: await tasks.list({ repositoryIds, states: runningStates, limit: SHOWN }),
        attention: entries.slice(0, SHOWN),
        attentionCounts: { total, byReason },
        days: await readDays(db, days, repositoryIds),
        dailyBudgetUsd: (!repositoryIds && (await settings.read()).daily_max_cost_usd) || null,
        isFirstRun: !repositoryIds && !(await hasHadTask()),
      };
    },
    listAttention: (page, caller) => new Attention(parts, caller).read(page),
    async dismissAttention({ id }, caller) {
      await new Attention(parts, caller).dismiss(id);
      return {};
    },
    async getFigures({ repository, days }, caller) {
      return readFigures(db, await listedRepositories(parts, caller, repository), days && Date.now() - days * DAY_MS);
    },
  } satisfies Partial<Handlers>;
}
