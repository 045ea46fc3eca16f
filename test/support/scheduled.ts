import type { Instance } from '../../src/app/service/instance.js';

export function topicsNamed({ topics }: Instance, ...names: string[]) {
  const all = Object.values(topics).flat();
  return names.map((name) => all.find((topic) => topic.name === name));
}

/** Runs the jobs of these topics that are due, once each, as the service's scheduler would. */
export const runDue = (instance: Instance, ...names: string[]) =>
  instance.scheduler.runDue(topicsNamed(instance, ...names));

/** As if the pause of every job of these topics were over. */
export async function runNow(instance: Instance, ...names: string[]) {
  await instance.db.updateTable('scheduled_jobs').set({ due_at: 0 }).where('topic', 'in', names).execute();
  await runDue(instance, ...names);
}

/** Lets the work items follow their tasks, and sends the writes that come of it. */
export const flush = (instance: Instance) => runDue(instance, 'reconcile', 'outbox');
