import { onTestFinished, vi } from 'vitest';
import { pollRepository } from '../../../src/app/intake/topics.js';
import { isUnderWay } from '../../../src/engine/tasks/index.js';
import { startApi } from '../../support/api.js';
import { WAIT } from '../../support/http.js';
import { flush } from '../../support/scheduled.js';

/** Each agent always ends in one way. */
export const AGENTS = {
  done: 'rm -f broken; date +%s%N > "change-$(date +%s%N)"',
  failed: 'exit 1',
  no_changes: 'true',
  needs_input: "echo 'Which one? <status>blocked</status>'",
  incomplete: 'date +%s%N > "part-$(date +%s%N)"; echo \'<status>partial</status>\'',
  checks_failed: 'touch broken "try-$(date +%s%N)"',
};
export const FILES = { '.propr/workflow.yml': 'validation: ["test ! -e broken"]\nlimits: {max_repair_rounds: 0}\n' };

/** A service with those agents, which polls only when told to. */
export async function morning(env = {}) {
  const api = await startApi(env, { worker: true });
  onTestFinished(api.stop);
  const { instance, owner } = api;
  for (const [name, command] of Object.entries(AGENTS))
    await owner.addAgent({ alias: name.replace('_', '-'), type: 'command', command: `cat > /dev/null; ${command}` });

  /** Until nothing is under way, and every work item has followed. */
  async function settle() {
    for (const repository of await instance.repos.list()) await pollRepository(instance, repository);
    await vi.waitUntil(async () => !(await instance.tasks.list({})).some(isUnderWay), WAIT);
    const due = instance.db.selectFrom('scheduled_jobs').select('key').where('topic', '=', 'reconcile');
    do await flush(instance);
    while (await due.where('due_at', '<=', Date.now()).executeTakeFirst());
  }

  /** Gives the task as it has ended. */
  async function ended(started: Promise<{ id: string }>) {
    const { id } = await started;
    await settle();
    return owner.getTask({ id });
  }
  return { ...api, settle, ended };
}
