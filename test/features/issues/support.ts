import { expect } from 'vitest';
import { runDue, runNow } from '../../support/scheduled.js';
import { watch } from '../pull-requests/bench.js';

/** An instance that watches `repo`. Each agent is a shell line. Merges happen only in `step`. */
export async function watching(forge, repo, commands: Record<string, string>, variables = {}) {
  const agents = Object.entries(commands).map(([alias, command]) => ({ alias, command }));
  const pw = await watch(forge, repo, variables, agents);

  /** As two processes would do it at once. */
  async function step() {
    await Promise.all([runNow(pw, 'reconcile', 'auto-merge'), runDue(pw, 'reconcile', 'auto-merge')]);
    await pw.flush();
  }
  /** Polls, and gives the tasks, oldest first, once all have ended. */
  async function ended(count: number) {
    await pw.poll();
    const tasks = await pw.idle();
    expect(tasks).toHaveLength(count);
    return tasks;
  }
  const said = async (number: number) => (await pw.bodies(number)).join('\n');
  const stateLabels = async (number: number) => (await repo.labels(number)).filter((name) => name.startsWith('AI-'));
  return { ...pw, step, ended, said, stateLabels };
}

export const rules = (text: string) => ({ '.propr/workflow.yml': `${text}\nlimits: {max_repair_rounds: 0}\n` });

/** Scores a change by the number that it adds after "quality". */
export const REVIEWER = `echo "{\\"score\\": $(sed -n 's/^+quality //p'), \\"summary\\": \\"Fine.\\", \\"findings\\": []}"`;
