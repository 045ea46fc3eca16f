import { expect, onTestFinished, test } from 'vitest';
import { startWorker } from '../../../src/engine/pipeline/index.js';
import { startMadeUpForge } from '../../adapters/made-up/forge.js';
import { madeUpTracker } from '../../adapters/made-up/tracker.js';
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
