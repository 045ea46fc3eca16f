import { onTestFinished, vi } from 'vitest';
import { createIntake } from '../../src/intake/index.js';
import { judgeRaces, mergeWhatIsReady } from '../../src/jobs/index.js';
import { isTerminal } from '../../src/model/index.js';
import { testInstance } from '../support/instance.js';

/** An instance that watches `repo`. Each agent is a shell line. Races and merges move on only in `step`. */
export async function watching(forge, repo, agents: Record<string, string>, variables = {}) {
  const pw = await testInstance({ ...forge.env, POLLING_INTERVAL_MS: '300', AUTO_MERGE_DELAY_MS: '1', ...variables });
  for (const [alias, command] of Object.entries(agents)) await pw.accounts.add({ alias, type: 'command', command });
  const intake = createIntake(pw);
  await intake.addRepository(repo.fullName, { backfill: false });
  intake.start();
  onTestFinished(() => intake.stop());

  const eventually = <Value>(check: () => Promise<Value>) => vi.waitFor(check, { timeout: 50_000, interval: 50 });
  /** As two processes would do it at once. */
  async function step() {
    await pw.db.updateTable('agenda').set({ due_at: 0 }).execute();
    await Promise.all([judgeRaces(pw), judgeRaces(pw), mergeWhatIsReady(pw), mergeWhatIsReady(pw)]);
    await pw.outbox.flush();
  }
  /** Gives the tasks, oldest first, once there are that many and all have ended. */
  const ended = (count: number) =>
    eventually(async () => {
      const tasks = await pw.tasks.list({});
      if (tasks.length === count && tasks.every(({ state }) => isTerminal(state))) return tasks.reverse();
      throw new Error(JSON.stringify(tasks.map(({ agent, jobType, state, error }) => [agent, jobType, state, error])));
    });
  const said = async (number: number): Promise<string> =>
    (await repo.comments(number)).map(({ body }) => body).join('\n');
  const stateLabels = async (number: number) => (await repo.labels(number)).filter((name) => name.startsWith('AI-'));
  return { ...pw, step, ended, eventually, said, stateLabels };
}

export const rules = (text: string) => ({ '.propr/workflow.yml': `${text}\nlimits: {max_repair_rounds: 0}\n` });

/** Scores a change by the number that it adds after "quality". */
export const REVIEWER = `echo "{\\"score\\": $(sed -n 's/^+quality //p'), \\"summary\\": \\"Fine.\\", \\"findings\\": []}"`;
