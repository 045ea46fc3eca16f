import { sql } from 'kysely';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorker } from '../../../src/engine/pipeline/index.js';
import { isRemoved } from '../../../src/engine/tasks/index.js';
import { applyMigrations } from '../../../src/platform/database/index.js';
import { startApi } from '../../support/api.js';
import { makeRepository } from '../../support/git.js';
import { WAIT } from '../../support/http.js';

async function withRepository(command: string, worker: boolean) {
  const api = await startApi({}, { worker });
  onTestFinished(() => api.stop());
  await api.instance.accounts.add({ alias: 'shell', type: 'command', command, default: true });
  const source = makeRepository();
  const { repository } = await api.owner.addRepository({ source });
  const submit = (instruction: string) => api.owner.submitTask({ repository: repository.id, instruction });
  return { ...api, source, repository, submit };
}

const removed = { code: 'conflict', message: expect.stringContaining('was removed') };

test('removing a repository stops its work, and none starts there until it is added again', async () => {
  const command = 'if [ "$(grep -c Linger)" != 0 ]; then sleep 600; fi; date +%N > change.txt';
  const { owner, ended, source, repository, submit } = await withRepository(command, true);
  const done = await ended((await submit('Finish')).id);
  const running = await submit('Linger');
  await vi.waitUntil(async () => (await owner.getTask({ id: running.id })).state === 'running', WAIT);

  await owner.removeRepository({ repository: repository.id });
  expect(await owner.getTask({ id: running.id })).toMatchObject({ state: 'cancelled', commit: null });
  await expect(owner.retryTask({ id: running.id })).rejects.toMatchObject(removed);
  await expect(owner.retryTask({ id: done.id })).rejects.toMatchObject(removed);
  await expect(owner.followUpTask({ id: done.id, instruction: 'More' })).rejects.toMatchObject(removed);
  await expect(submit('New')).rejects.toMatchObject({ code: 'not_found' });

  await owner.addRepository({ source });
  expect(await owner.retryTask({ id: running.id })).toMatchObject({ replacesTaskId: running.id });
});

test('a repository that an earlier release removed runs nothing that was queued, unlike one that only `run` used', async () => {
  const { instance, ended, repository, submit } = await withRepository('touch change.txt', false);
  const { db, repos } = instance;
  const queued = await submit('Queued before the removal');
  const oneOff = await repos.add(makeRepository(), { watched: false });
  await instance.intake.submit({ repository: oneOff, instruction: 'Once', reservedFor: 'terminal' });
  await sql`update repositories set watched = 0`.execute(db);
  await sql`alter table repositories drop column removed`.execute(db);
  await sql`delete from migrations where name = 'mark-removed-repositories'`.execute(db);

  await applyMigrations(db, 'sqlite');
  expect([await isRemoved(db, repository.id), await isRemoved(db, oneOff.id)]).toEqual([true, false]);
  const worker = startWorker(instance, 1);
  const task = await ended(queued.id).finally(worker.stop);
  expect(task).toMatchObject({ state: 'failed', commit: null, error: removed.message });
});
