import { expect, test } from 'vitest';
import { proofRemarks } from '../../../src/contract/index.js';
import { BREAK_ADD } from '../../support/calculator.js';
import { makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';
import { withCi } from './support.js';

test('checks are worked out, tried once, and judge each change', async () => {
  const instance = await testInstance();
  const repo = makeRepository(withCi(['no-such-linter --lint', 'node --test', 'npm publish']));

  const good = await instance.run(repo, { command: 'touch notes.txt' });
  expect(good).toMatchObject({
    outcome: 'done',
    proof: { checks: [{ command: 'node --test' }], tests: { passed: 1 } },
  });
  expect(proofRemarks(good.proof).join('\n')).toMatch(
    /worked out from .*ci\.yml.*no-such-linter.*needs no-such-linter, which.*npm publish.*deploys or publishes/s,
  );
  // The trial served as the base's run.
  expect(eventsOf(good, 'baseline.started')).toEqual([]);

  const bad = await instance.run(repo, { command: BREAK_ADD });
  expect(bad.proof).toMatchObject({ status: 'failed', tests: { newlyFailing: [expect.stringContaining('adds')] } });
  expect([good, bad].map((task) => eventsOf(task, 'trial.started').length)).toEqual([1, 0]);
});

test('`validation: []` works nothing out', async () => {
  const repo = makeRepository(withCi(['node --test'], { '.propr/workflow.yml': 'validation: []' }));
  const task = await (await testInstance()).run(repo, { command: BREAK_ADD });
  expect(task.proof).toMatchObject({ checks: [], inferred: null });
  expect(eventsOf(task, 'trial.started')).toEqual([]);
});
