import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { accessibilityViolations, launchBrowser, screenshot } from '../support/browser.js';
import { type Gitea, type GiteaRepo, giteaMissing, startGitea } from '../support/gitea.js';
import { testInstance } from '../support/instance.js';
import { Installation } from '../support/service.js';

describe.skipIf(giteaMissing)('importing into Gitea', () => {
  let gitea: Gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  const issuesOf = async (repo: GiteaRepo) => (await repo.api('GET', '/issues?state=all&type=issues')).reverse();
  const titlesOf = async (repo: GiteaRepo) => (await issuesOf(repo)).map(({ title }) => title);

  async function setUp() {
    const [instance, repo] = await Promise.all([testInstance(gitea.env), gitea.createRepo()]);
    return { ...instance, repo, repository: await instance.repos.add(repo.url, { watched: true }) };
  }

  test('each issue is created once, whatever is repeated or forgotten', async () => {
    const { imports, repo, repository, db } = await setUp();
    const tooLong = imports.preview({ repository, text: '- a task\n'.repeat(201) });
    await expect(tooLong).rejects.toMatchObject({ code: 'too_large' });
    const { id, status } = await imports.preview({
      repository,
      text: `- One\n  with ${gitea.bot.token}\n- Two\n- Three`,
    });
    await imports.flush();
    expect([status, await titlesOf(repo)]).toEqual(['preview', []]);

    await Promise.all([
      imports.approve(id, { items: [1, 2], labels: [] }),
      imports.approve(id, { items: [1], labels: [] }),
    ]);
    await Promise.all([imports.flush(), imports.flush()]);
    expect((await issuesOf(repo))[0].body).toMatch(/with \[REDACTED\]$/);
    // As if the service had died between creating the issues and recording them.
    await db.updateTable('imported_issues').set({ number: null, url: null }).execute();
    await repo.close(1);
    await imports.flush();

    const again = await imports.preview({ repository, text: 'Title;Body\nTWO;\nThree;' });
    expect(again.items).toMatchObject([{ state: 'created', issue: { number: 2 } }, { state: 'new' }]);
    await repo.api('PATCH', '', { has_issues: false });
    await imports.approve(again.id, { labels: [] });
    await imports.flush();
    expect(await imports.get(again.id)).toMatchObject({ status: 'failed', error: expect.any(String) });
    await repo.api('PATCH', '', { has_issues: true });
    await imports.approve(again.id, { labels: [] });
    await imports.flush();
    expect(await titlesOf(repo)).toEqual(['One', 'Two', 'Three']);
    expect((await imports.get(id)).status).toBe('done');
  });

  test('an agent drafts issues from prose, with one repair try, and is not paid twice', async () => {
    const { imports, repo, repository, accounts, until, tasks } = await setUp();
    const answer = `printf '%s\\n' 'Here:' '\`\`\`json' '[{"title": "Speed up login", "body": "See README.md"}]' '\`\`\`'`;
    await accounts.add({ alias: 'chatty', type: 'command', command: 'echo No idea' });
    await accounts.add({ alias: 'slow', type: 'command', command: `grep -q 'not valid' && ${answer} || echo Hm` });
    const request = { repository, text: 'Login is slow, people say.' };

    const failed = await imports.preview({ ...request, agent: 'chatty' });
    await expect(imports.approve(failed.id, { labels: [] })).rejects.toMatchObject({ code: 'conflict' });
    await until(failed.taskId);
    expect(await imports.get(failed.id)).toMatchObject({ status: 'failed', error: expect.stringContaining('twice') });

    const { id, taskId } = await imports.preview({ ...request, agent: 'slow' });
    expect(await until(taskId)).toMatchObject({ jobType: 'processTaskImport', state: 'completed', answered: true });
    expect(await imports.preview(request)).toMatchObject({ id, status: 'preview', items: [{ body: 'See README.md' }] });
    expect(await tasks.list({})).toHaveLength(2);
    await imports.approve(id, { labels: [] });
    await imports.flush();
    expect([await titlesOf(repo), await repo.branches()]).toEqual([['Speed up login'], ['main']]);
  });

  test('a user imports and searches from the terminal, the browser and MCP', async () => {
    const installation = new Installation({ ...gitea.env, GH_WEBHOOK_SECRET: 'webhook-secret-1' });
    onTestFinished(() => installation.dispose());
    const files = { 'src/refund.ts': 'export function roundRefund() {}\n', 'README.md': '# Shop\n' };
    const [service, browser, repo] = await Promise.all([
      installation.serve({ env: { PATH: '/usr/bin:/bin' } }),
      launchBrowser(),
      gitea.createRepo({ files }),
    ]);
    onTestFinished(() => browser.close());
    await service.client.addRepository({ source: repo.url });

    const file = join(installation.dir, 'Backlog.CSV');
    writeFileSync(file, '\ufeffTitle;Body;Owner\r\nFix refunds;"A cent short, **always**";me\r\nAdd export;;\r\n');
    const command = ['task', 'import', file, '--repo', repo.url];
    const preview = await installation.cli(command);
    expect([preview.exitCode, preview.stderr]).toEqual([0, expect.stringContaining('add --yes')]);
    expect(await titlesOf(repo)).toEqual([]);

    const page = await browser.signIn(service);
    await page.goto('/import');
    await page.getByLabel('Or a file').setInputFiles(file);
    await screenshot(page, 'import');
    await page.getByRole('button', { name: 'Preview' }).click();
    await page.getByLabel('Add export').uncheck();
    await page.getByLabel('Labels').fill('backlog');
    await page.getByRole('button', { name: 'Create the ticked issues' }).click();
    await page.getByRole('link', { name: 'Issue #1' }).waitFor();
    expect(await accessibilityViolations(page)).toEqual([]);
    await screenshot(page, 'import-preview');
    await repo.addWebhook(`${service.url}/webhook`, 'webhook-secret-1');
    await service.client.addAgent({ alias: 'idle', type: 'command', command: 'true' });
    expect(await installation.json([...command, '--yes', '--label', 'AI'])).toMatchObject({ status: 'done' });
    await expect.poll(() => service.client.listTasks({})).toMatchObject({ tasks: [{ issueNumber: 2 }] });
    expect([await titlesOf(repo), await repo.labels(1)]).toEqual([['Fix refunds', 'Add export'], ['backlog']]);

    const commit = await repo.commit({ 'src/policy.ts': 'export const refundWindowDays = 30;\n' });
    await expect.poll(() => service.client.getIndex({ repository: repo.url })).toMatchObject({ commit, files: 3 });
    await page.getByRole('link', { name: 'Code search' }).click();
    await page.getByLabel('Words, names or a whole request').fill('rounding of refunds');
    await page.getByRole('button', { name: 'Search', exact: true }).click();
    await page.getByRole('row', { name: 'src/refund.ts roundRefund' }).waitFor();
    expect(await accessibilityViolations(page)).toEqual([]);
    await screenshot(page, 'search');
    expect(browser.problems).toEqual([]);

    const params = { name: 'search_repository', arguments: { repository: repo.fullName, query: 'refund window' } };
    const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
    const answer = await service.api('POST', '/api/mcp', call, { Accept: 'application/json, text/event-stream' });
    expect(JSON.stringify(answer.body)).toContain('refundWindowDays');
  });
});
