import { expect, onTestFinished, test } from 'vitest';
import { startFakeGitHub } from '../../support/fake-github.js';
import { git, makeRepository } from '../../support/git.js';
import { FILES, morning } from './morning.js';

async function local() {
  const night = await morning();
  const source = makeRepository(FILES);
  const { repository } = await night.owner.addRepository({ source });
  const run = (agent: string, client = night.owner, instruction = 'Überarbeite es') =>
    night.ended(client.submitTask({ repository: repository.id, instruction, agent }));
  const work = ({ workItemId }) => night.owner.getWorkItem({ id: workItemId });
  return { ...night, source, repository, run, work };
}

test('a retry changes the agent, a revert undoes all attempts, and the page tells the whole story', async () => {
  const { owner, invite, repository, source, run, work, ended } = await local();
  const mia = await invite({ repositories: [repository.id] });
  const first = await run('incomplete', mia.client);
  const second = await ended(owner.retryTask({ id: first.id, agent: 'done' }));
  expect(second).toMatchObject({ agent: 'done', outcome: 'done', branch: first.branch });
  await expect(owner.retryTask({ id: second.id })).rejects.toThrow('is finished');
  expect((await work(first)).actions).toMatchObject([
    { name: 'follow_up', taskId: second.id },
    { name: 'revert', taskId: second.id },
  ]);

  const followUp = await ended(owner.followUpTask({ id: second.id, instruction: 'More', model: 'other' }));
  expect(followUp).toMatchObject({ agent: 'done', model: 'other' });
  const changed = async (whole: boolean) => (await owner.listTaskChanges({ id: followUp.id, whole })).total.files;
  expect([await changed(false), await changed(true)]).toEqual([1, 3]);

  await ended(owner.revertTask({ id: followUp.id }));
  const revert = await ended(owner.revertTask({ id: second.id }));
  expect(git(source, 'diff', 'main', first.branch)).toBe('');
  await expect(owner.retryTask({ id: revert.id })).rejects.toThrow('is a revert');
  await expect(owner.revertTask({ id: second.id })).rejects.toThrow('already reverted');
  expect(await work(revert)).toMatchObject({
    ...{ id: first.workItemId, state: 'done', reason: 'reverted', startedBy: 'Mia' },
    tasks: [
      { role: 'attempt', request: 'Überarbeite es', revertedByTaskId: revert.id },
      { role: 'retry', startedBy: 'Owner', revertedByTaskId: revert.id },
      { role: 'follow_up', request: 'More' },
      { role: 'revert' },
      { role: 'revert' },
    ],
  });

  await owner.removeRepository({ repository: repository.id });
  expect(
    (await owner.listWorkItems({ repository: repository.id, search: 'üBERarbeite', agent: 'done' })).items,
  ).toHaveLength(1);
  expect((await owner.listTasks({ repository: repository.id, search: 'überarbeite' })).tasks).toHaveLength(2);
  expect((await work(first)).actions).toEqual([]);
});

test('attention is counted whole, and a dismissal holds until something new happens', async () => {
  const { owner, invite, instance, repository, run, ended } = await local();
  const mia = await invite({ repositories: [repository.id] });
  const asking = await run('needs-input');
  for (let key = 0; key < 150; key++)
    await instance.workItems.storeStatus(
      await instance.workItems.ensure(instance.db, {
        kind: 'submission',
        key: `${key}`,
        repositoryId: repository.id,
        title: 'Old',
      }),
      key < 30 ? { state: 'needs_person', reason: 'failed' } : { state: 'done', reason: null },
    );
  const counts = { total: 31, byReason: { failed: 30, needs_input: 1 } };
  expect((await owner.getDashboard({})).attentionCounts).toEqual(counts);
  expect((await mia.client.listInbox({})).attentionCounts).toEqual(counts);
  const { next } = await owner.listAttention({ limit: 30 });
  const [entry] = (await owner.listAttention({ before: next })).entries;
  expect(entry).toMatchObject({ reason: 'needs_input', detail: 'Which one?', action: { name: 'reply' } });

  await mia.client.dismissAttention({ id: entry.id });
  expect((await owner.listAttention({})).total).toBe(30);
  await ended(owner.replyToTask({ id: asking.id, text: 'That one' }));
  await mia.client.dismissAttention({ id: entry.id });
  expect((await owner.listAttention({})).total).toBe(31);

  await mia.client.markInboxRead({});
  const { items, unread } = await owner.listInbox({});
  expect([unread, (await mia.client.listInbox({})).unread]).toEqual([2, 0]);
  await owner.markInboxRead({ ids: [items[1].id] });
  expect((await owner.listInbox({})).items).toMatchObject([
    { read: false },
    { read: true, path: `/tasks/${asking.id}` },
  ]);
});

test('a question that a later follow-up has overtaken takes no reply', async () => {
  const { owner, run, work, ended } = await local();
  const { id } = await run('done');
  const asking = await ended(owner.followUpTask({ id, instruction: 'This', agent: 'needs-input' }));
  expect((await work(asking)).actions).toContainEqual(expect.objectContaining({ name: 'reply' }));
  await ended(owner.followUpTask({ id, instruction: 'That', agent: 'done' }));
  expect((await work(asking)).actions.filter(({ taskId }) => taskId === asking.id)).toEqual([]);
  await expect(owner.replyToTask({ id: asking.id, text: 'Yes' })).rejects.toThrow('has taken the place');
});

test('a task that is being published cannot be stopped', async () => {
  const { owner, instance, run } = await local();
  const { id } = await run('failed');
  await instance.db.updateTable('tasks').set({ state: 'publishing' }).where('uid', '=', id).execute();
  await expect(owner.stopTask({ id })).rejects.toThrow('is being published');
});

test('no retry reaches the branch of a pull request that was closed since the last poll', async () => {
  const github = await startFakeGitHub();
  onTestFinished(github.stop);
  const repo = await github.createRepo({ files: FILES });
  const { owner, instance, ended } = await morning(github.env);
  const { repository } = await owner.addRepository({ source: repo.url });
  const submit = () =>
    ended(owner.submitTask({ repository: repository.id, instruction: 'Do it', agent: 'incomplete' }));
  const [first, other] = [await submit(), await submit()];
  await repo.close(first.pullRequest.number);
  await repo.close(other.pullRequest.number);
  const again = await ended(owner.retryTask({ id: first.id, agent: 'done' }));
  expect(again.outcome).toBe('done');
  expect(again.branch).not.toBe(first.branch);
  // As a comment or a reply would.
  const unchecked = await ended(instance.tasks.retry(other.id, {}));
  expect(unchecked).toMatchObject({ commit: null, outcome: expect.stringMatching(/failed|cancelled/) });
  expect((await owner.getFigures({})).total).toMatchObject({ opened: 3, closed: 2, stillOpen: 1 });
});
