import { existsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { accessibilityViolations, launchBrowser, screenshot } from '../../support/browser.js';
import { makeRepository } from '../../support/git.js';
import { testInstallation } from '../../support/service.js';
import { tempDir } from '../../support/temp.js';

const result = 'The **README** names a flag that is gone.\n\n1. Take `--fast` out. <script>alert(1)</script>';
const CLAUDE = `#!/bin/sh\ncat > /dev/null; cat <<'END'\n${JSON.stringify({ type: 'result', subtype: 'success', result })}\nEND\n`;

test('an automation is made in the browser, run from the CLI, approved, and survives a backup', async () => {
  const bin = tempDir();
  writeFileSync(join(bin, 'claude'), CLAUDE, { mode: 0o755 });
  const installation = testInstallation({
    PATH: `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`,
    ANTHROPIC_API_KEY: 'dummy-key',
    ANTHROPIC_BASE_URL: 'http://127.0.0.1:9',
  });
  const [service, browser] = await Promise.all([installation.serve(), launchBrowser()]);
  onTestFinished(browser.close);
  await service.client.addRepository({ source: makeRepository() });
  for (const name of ['Wiki', 'Tracker']) await service.client.createExtensionProfile({ name });
  const page = await browser.signIn(service);
  async function look(name: string) {
    expect(await accessibilityViolations(page)).toEqual([]);
    await screenshot(page, `automations-${name}`);
  }

  await page.goto('/automations');
  await page.getByText('No automations yet').waitFor();
  await screenshot(page, 'automations-empty');
  await page.getByRole('link', { name: 'New automation' }).click();
  await page.getByLabel('Name').fill('Stale docs');
  await page.getByLabel('Prompt').fill('Which docs no longer match the code?');
  await page.getByLabel('Autonomy').selectOption('preview');
  await page.getByLabel('Add text files').setInputFiles({ name: 'a.txt', mimeType: '', buffer: Buffer.from('A') });
  await page.getByLabel('Extension profile').selectOption('Wiki (revision 1)');
  await page.getByLabel('Allow write servers').check();
  await page.getByLabel('Schedule').fill('* * * * *');
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByText('less than 15 minutes apart').waitFor();
  await look('form');
  await page.getByLabel('Schedule').fill('0 0 1 1 *');
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByRole('link', { name: 'Edit' }).click();
  await page.getByLabel('Earlier reports').fill('2');
  expect(await page.getByLabel('Allow write servers').isChecked()).toBe(true);
  await page.getByLabel('Extension profile').selectOption('Tracker (revision 1)');
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByText('It has not run yet').waitFor();
  await page.getByText('Tracker (revision 1)').waitFor();

  const waited = await service.cli(['automation', 'run', '1', '--wait']);
  expect(waited).toMatchObject({ exitCode: 4, stdout: expect.stringContaining('names a flag') });
  await page.getByText('Awaiting approval').waitFor();
  await look('one');
  await page.getByRole('link', { name: 'Run 1' }).click();
  await page.getByText('<script>alert(1)</script>').waitFor();
  await look('run');
  await page.getByRole('button', { name: 'Approve' }).click();
  await page.getByText('Completed', { exact: true }).waitFor();
  await page.goto('/automations');
  await look('list');
  const { extensionProfile } = await service.client.getAutomation({ id: 1 });
  await service.client.saveExtensionProfile({ id: extensionProfile.profileId, revision: 1, name: 'Edited' });
  await page.goto('/automations/1');
  await page.getByText('Outdated: runs fail').waitFor();
  await screenshot(page, 'automations-outdated');
  expect(browser.problems).toEqual([]);

  const file = join(bin, 'backup.jsonl.gz');
  const saved = await service.json(['automation', 'update', '1', '--schedule', '', '--profile', 'edited']);
  expect(saved).toMatchObject({ schedule: null, earlierReports: 2, inputFiles: [{ name: 'a.txt', content: 'A' }] });
  expect(saved).toMatchObject({ extensionProfile: { revision: 2 }, allowExtensionWrites: false });
  expect(await service.json(['export', file])).toMatchObject({ tasks: 2 });
  expect((await service.cli(['reset', '--full', '--yes'])).stderr).toContain('is running');
  await service.stop();
  expect(await installation.cli(['reset', '--full'])).toMatchObject({ exitCode: 2 });
  expect(await installation.json(['reset', '--full', '--yes'])).toEqual({ kept: [] });
  expect(existsSync(installation.dataDir)).toBe(false);
  expect(await installation.json(['restore', file])).toMatchObject({ tasks: 2 });
  expect(await (await installation.serve()).client.getAutomation({ id: 1 })).toEqual(saved);
}, 300_000);
