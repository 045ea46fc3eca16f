import { describe, expect, test } from 'vitest';
import { Material } from '../../../../src/engine/pipeline/index.js';
import { assignmentOf } from '../../../../src/engine/pipeline/job.js';
import { makeRepository } from '../../../support/git.js';
import { signedDelivery } from './deliveries.js';
import { openParts } from './parts.js';

async function withLocalRepository() {
  const parts = await openParts();
  const repository = await parts.watch(makeRepository());
  const submit = (changes = {}) => parts.intake.submit({ repository, instruction: 'Add a greeting', ...changes });
  return { ...parts, submit };
}

describe('a submission', () => {
  test('makes one task, titled by its first line, however the text was saved', async () => {
    const { submit, all, db, job, context } = await withLocalRepository();
    const details = `<!-- kept -->\n${'x'.repeat(200_000)}`;
    const { task } = await submit({ instruction: `\ufeff\r\n  Add a greeting \r\n${details}`, effort: 'HIGH' });

    expect(await all()).toMatchObject([{ title: 'Add a greeting', agent: 'coder', effort: 'high', issueNumber: null }]);
    expect(await db.selectFrom('outbox').selectAll().execute()).toEqual([]);
    expect(await job.withdrawal(await context(task.id))).toBeNull();
    const assignment = await assignmentOf(job, await context(task.id));
    expect(assignment.baseBranch).toBe('main');
    expect(assignment.target.branch).toMatch(/^pullwright\/small-add-a-greeting-\d{8}-\d{4}-\w{6}$/);
    expect(await assignment.request({ material: new Material(), messages: [] })).toBe(
      `\n  Add a greeting \n${details}`,
    );
    expect(await assignment.deliver({ ...task, commit: 'abc' }, {})).toEqual({});
  });

  test('is made once for one key and sender, and the key cannot be used for another request', async () => {
    const { submit, all } = await withLocalRepository();
    const asked = { idempotencyKey: 'key', requestedBy: 'ann', overrides: { maxCostUsd: 1 } };
    const results = await Promise.all([submit(asked), submit(asked)]);
    expect(results.map(({ created }) => created).sort()).toEqual([false, true]);
    for (const change of [{ instruction: 'Other' }, { overrides: { maxCostUsd: 2 } }, { model: 'large' }]) {
      await expect(submit({ ...asked, ...change })).rejects.toMatchObject({ code: 'conflict' });
    }
    await submit({ ...asked, requestedBy: 'bob' });
    expect(await all()).toHaveLength(2);
  });

  test('that is wrong is refused, and makes no task', async () => {
    const { submit, all } = await withLocalRepository();
    for (const [change, code] of [
      [{ instruction: ' \r\n' }, 'invalid_input'],
      [{ instruction: 'A\0d\0d\0' }, 'invalid_input'],
      [{ instruction: 'x'.repeat(1024 * 1024 + 1) }, 'too_large'],
      [{ agent: 'nobody' }, 'unknown_agent'],
      [{ baseBranch: 'nowhere' }, 'unknown_branch'],
      [{ effort: 'heroic' }, 'invalid_input'],
    ]) {
      await expect(submit(change)).rejects.toMatchObject({ code });
    }
    expect(await all()).toEqual([]);
  });
});

describe('a delivery', () => {
  const payload = { repository: { full_name: 'someone/else' }, issue: { number: 1 } };

  test('is refused while no secret is set', async () => {
    const { intake } = await openParts();
    await expect(intake.receiveWebhook(...signedDelivery(payload, ''))).rejects.toMatchObject({ code: 'not_found' });
  });

  test('needs the right signature and JSON, and is dropped when it concerns no watched repository', async () => {
    const { intake, db } = await openParts({ GH_WEBHOOK_SECRET: 'the-secret' });
    const [headers, body] = signedDelivery(payload, 'the-secret');
    for (const [delivery, code] of [
      [signedDelivery(payload, 'another'), 'unauthenticated'],
      [[new Headers(), body], 'unauthenticated'],
      [[headers, Buffer.concat([body, Buffer.from(' ')])], 'unauthenticated'],
      [signedDelivery('not json', 'the-secret'), 'invalid_input'],
    ]) {
      await expect(intake.receiveWebhook(...delivery)).rejects.toMatchObject({ code });
    }
    await intake.receiveWebhook(headers, body);
    await intake.receiveWebhook(...signedDelivery('null', 'the-secret'));
    expect(await db.selectFrom('scheduled_jobs').selectAll().execute()).toEqual([]);
  });
});

test.each([',', 'x'.repeat(40)])('PRIMARY_PROCESSING_LABELS=%s is refused', async (labels) => {
  await expect(openParts({ PRIMARY_PROCESSING_LABELS: labels })).rejects.toThrow(/PRIMARY_PROCESSING_LABELS is .*39/);
});
