import { type Dashboard, isTerminal } from '../../../contract/index.js';
import { countActive, readDays, type Task } from '../../../engine/tasks/index.js';
import type { ApiParts, Handlers } from '../types.js';
import { deniedHosts } from './denied-hosts.js';

const RUNNING = ['preparing', 'running', 'proving', 'publishing'] as const;
const SHOWN = 20;
const RECENT_TASKS = 100;
const RECENT_MS = 7 * 86_400_000;
const MAX_UNREAD = 100;
const NEEDS_A_PERSON = ['failed', 'incomplete', 'checks_failed', 'needs_review', 'needs_input'] as const;
const WAITS_FOR_A_PERSON: Task['waitReason'][] = ['usage_limit', 'daily_budget', 'disk', 'forge'];

/** Every read is of a bounded number of tasks, or of running totals. */
export function dashboardHandlers(parts: ApiParts) {
  const { db, tasks, inbox, settings } = parts;

  async function reasonOf(task: Task): Promise<Dashboard['attention'][number]['reason'] | null> {
    if (WAITS_FOR_A_PERSON.includes(task.waitReason)) return 'waiting';
    const reason = NEEDS_A_PERSON.find((outcome) => outcome === task.outcome) ?? null;
    if (isTerminal(task.state)) {
      const isOpen = !task.replacedByTaskId && !task.pendingReplacement;
      if (!reason || !isOpen || Date.parse(task.finishedAt ?? '') < Date.now() - RECENT_MS) return null;
    }
    const denied = await deniedHosts(parts, task);
    if (denied.some(({ approvable, allowedFor }) => approvable && !allowedFor)) return 'host_denied';
    return reason;
  }

  return {
    async getDashboard({ days }, { repositoryIds }) {
      const counts = await countActive(db, repositoryIds);
      const count = (state: string) => counts.get(state) ?? 0;
      const running = await tasks.list({ repositoryIds, states: RUNNING, limit: SHOWN });
      const waiting = await tasks.list({ repositoryIds, states: ['waiting'], limit: SHOWN / 2 });
      const ended = await tasks.list({ repositoryIds, states: ['completed', 'failed'], limit: RECENT_TASKS });
      const attention: Dashboard['attention'] = [];
      for (const task of [...running, ...waiting, ...ended]) {
        const reason = attention.length < SHOWN && (await reasonOf(task));
        if (reason) attention.push({ reason, task });
      }
      return {
        counts: {
          queued: count('queued'),
          waiting: count('waiting'),
          running: RUNNING.reduce((sum, state) => sum + count(state), 0),
          unreadInbox: (await inbox.list({ repositoryIds, unreadOnly: true, limit: MAX_UNREAD })).length,
        },
        running,
        attention,
        days: await readDays(db, days, repositoryIds),
        dailyBudgetUsd: (!repositoryIds && (await settings.read()).daily_max_cost_usd) || null,
      };
    },
  } satisfies Partial<Handlers>;
}
