import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { accessibilityViolations, screenshot } from '../../support/browser.js';
import { PATIENTLY, titlesOf } from './steps.js';

export const SHOP_FILES = { 'src/refund.ts': 'export function roundRefund() {}\n', 'README.md': '# Shop\n' };
export const WEBHOOK_SECRET = 'webhook-secret-1';

export async function importAndSearch({ page, service, repo, repositoryId, source }) {
  const { installation } = service;
  const file = join(installation.dir, 'Backlog.CSV');
  writeFileSync(file, '\ufeffTitle;Body;Owner\r\nFix refunds;"A cent short, **always**";me\r\nAdd export;;\r\n');
  const command = ['task', 'import', file, '--repo', source];
  const preview = await installation.cli(command);
  expect([preview.exitCode, preview.stderr]).toEqual([0, expect.stringContaining('add --yes')]);
  expect(await titlesOf(repo)).toEqual([]);

  await page.goto('/import');
  await page.getByLabel('Repository').selectOption(repositoryId);
  await page.getByLabel('Or a file').setInputFiles(file);
  await screenshot(page, 'import');
  await page.getByRole('button', { name: 'Preview' }).click();
  await page.getByLabel('Add export').uncheck();
  await page.getByLabel('Labels').fill('backlog');
  await page.getByRole('button', { name: 'Create the ticked issues' }).click();
  await page.getByRole('link', { name: 'Issue #1' }).waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  await screenshot(page, 'import-preview');
  await repo.addWebhook(`${service.url}/webhook`, WEBHOOK_SECRET);
  await service.client.addAgent({ alias: 'idle', type: 'command', command: 'true', default: true });
  expect(await installation.json([...command, '--yes', '--label', 'AI'])).toMatchObject({ status: 'done' });
  await expect
    .poll(() => service.client.listTasks({ repository: repositoryId }), PATIENTLY)
    .toMatchObject({ tasks: [{ issueNumber: 2 }] });
  expect([await titlesOf(repo), await repo.labels(1)]).toEqual([['Fix refunds', 'Add export'], ['backlog']]);

  const commit = await repo.commit({ 'src/policy.ts': 'export const refundWindowDays = 30;\n' });
  await expect
    .poll(() => service.client.getIndex({ repository: source }), PATIENTLY)
    .toMatchObject({ commit, files: 3 });
  await page.getByRole('link', { name: 'Code search' }).click();
  await page.getByLabel('Repository').selectOption(repositoryId);
  await page.getByLabel('Words, names or a whole request').fill('rounding of refunds');
  await page.getByRole('button', { name: 'Search', exact: true }).click();
  await page.getByRole('link', { name: 'src/refund.ts, line 1' }).waitFor();
  expect(await accessibilityViolations(page)).toEqual([]);
  await screenshot(page, 'search');

  const params = { name: 'search_repository', arguments: { repository: repo.fullName, query: 'refund window' } };
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
  const answer = await service.api('POST', '/api/mcp', call, { Accept: 'application/json, text/event-stream' });
  expect(JSON.stringify(answer.body)).toContain('refundWindowDays');
}
