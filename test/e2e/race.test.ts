import { dirname } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { REVIEWER, rules } from '../features/issues/support.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { testService } from '../support/service.js';

const PATIENTLY = { timeout: 110_000, interval: 250 };
const SECRET = 'a-webhook-secret';

test('a race outlives a killed service, and its winner is merged', async () => {
  const github = await startFakeGitHub();
  onTestFinished(() => github.stop());
  const repo = await github.createRepo({ files: rules('validation: [ls work]\nauto_merge: {enabled: true}') });
  const service = await testService({
    ...github.env,
    // Without the agents' CLIs, which doctor would start one by one.
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    GH_WEBHOOK_SECRET: SECRET,
    AUTO_MERGE_DELAY_MS: '100',
    TASK_STATE_RECONCILIATION_INTERVAL_MS: '500',
    TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '3000',
  });
  const agents = { judge: REVIEWER, fair: 'echo quality 6 > work', good: 'echo quality 9 > work' };
  const saved = Object.entries(agents).map(([alias, command]) => ({ alias, type: 'command', command }));
  expect((await service.api('POST', '/api/config/agents', { agents: saved })).status).toBe(200);
  await service.client.addRepository({ source: repo.url });
  const number = await repo.createIssue({ labels: ['race', 'llm-fair', 'llm-good', 'AI'] });
  await repo.deliverWebhook(`${service.url}/webhook`, SECRET, number);

  const reviewing = async () =>
    (await service.client.listTasks({})).tasks.some(({ agent, state }) => agent === 'judge' && state !== 'queued');
  await expect.poll(reviewing, PATIENTLY).toBe(true);
  await service.kill9();
  await service.restart();
  await expect.poll(() => repo.state.issues.at(-1).state, PATIENTLY).toBe('closed');
  expect(await repo.readFile('work')).toBe('quality 9\n');
  expect(await repo.pulls()).toHaveLength(1);

  repo.state.rules.main = [{ type: 'required_signatures' }];
  expect(JSON.parse((await service.cli(['doctor', '--json'])).stdout)).toContainEqual(
    expect.objectContaining({ subject: `${repo.fullName}, branch main`, detail: 'Commits must be signed.' }),
  );
});
