import { expect, onTestFinished, test, vi } from 'vitest';
import { startWorker } from '../../../src/engine/pipeline/index.js';
import { pullTask } from '../../../src/features/pull-requests/index.js';
import { startMadeUpForge } from '../../adapters/made-up/forge.js';
import { madeUpTracker } from '../../adapters/made-up/tracker.js';
import { git } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';

test('the live check needs only the interfaces, and asks for what an adapter cannot close to be closed', async () => {
  const [forge, desk] = [startMadeUpForge(), madeUpTracker()];
  onTestFinished(forge.stop);
  const pw = await testInstance({}, { moreForges: forge.moreForges, moreTrackers: desk.moreTrackers });
  const repo = forge.createRepo();
  await pw.repos.add(repo.url, { tracker: desk.address, watched: false });
  const worker = startWorker(pw, 1);
  const { steps } = await pw.checkLive({ source: repo.url }).finally(() => worker.stop());
  expect(steps.filter(({ status }) => status !== 'ok')).toMatchObject([
    { subject: 'close', status: 'warning', remedy: expect.stringMatching(/^Close \S+ENG-1 .*yourself/) },
  ]);
  expect(repo.pulls).toMatchObject([{ body: expect.stringContaining('ENG-1') }]);
});

test("someone else's pull request and task on the test's base branch are left alone", async () => {
  const forge = startMadeUpForge();
  onTestFinished(forge.stop);
  const pw = await testInstance({}, { moreForges: forge.moreForges });
  const repo = forge.createRepo();
  const repository = await pw.repos.add(repo.url, { watched: false });
  const { pullRequests } = pw.repos.forge(repository);
  pullRequests.close = vi.fn(async () => {});
  const stop = new AbortController();
  let theirs;
  vi.spyOn(pullRequests, 'setCommitStatus').mockImplementation(async () => {
    const baseBranch = git(repo.folder, 'branch', '--format=%(refname:short)', '--list', 'pullwright/doctor-*');
    repo.commit({ mine: 'Mine' }, { newBranch: 'theirs' });
    await pullRequests.ensure({ baseBranch, headBranch: 'theirs', title: 'Mine', body: '' });
    const work = pullTask({ repository, number: 1, branch: 'theirs', baseBranch }, { kind: 'follow_up', remarks: [] });
    theirs = (await pw.tasks.create({ ...work, title: 'Mine', agent: null, model: null })).task;
    stop.abort();
  });
  const { steps } = await pw.checkLive({ source: repo.url, signal: stop.signal });
  expect(steps.at(-1)).toMatchObject({
    subject: 'close',
    detail: expect.stringContaining('deleted pullwright/doctor-'),
  });
  expect(pullRequests.close).not.toHaveBeenCalled();
  expect((await pw.tasks.get(theirs.id)).state).not.toBe('cancelled');
  expect(repo.readFile('mine', 'theirs')).toBe('Mine\n');
});
