import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { launchBrowser } from '../../support/browser.js';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { testInstance } from '../../support/instance.js';
import { startModelServer } from '../../support/model-server.js';
import { runNow } from '../../support/scheduled.js';
import { Installation } from '../../support/service.js';
import { GOAL_FILES, goalStory } from './goal.js';
import { importAndSearch, SHOP_FILES, WEBHOOK_SECRET } from './import.js';
import { draftPlan, finishPlan, planScript } from './plan.js';
import { click, issuesOf, lossyProxy, titlesOf } from './steps.js';

const PACE = {
  PLAN_POLL_INTERVAL_MS: '1000',
  TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '4000',
  TASK_STATE_RECONCILIATION_INTERVAL_MS: '1000',
};

let gitea;
beforeAll(async () => {
  if (!giteaMissing) gitea = await startGitea();
});
afterAll(() => gitea?.stop());

describe.skipIf(giteaMissing)('with the built service and a browser', () => {
  const goal = goalStory();
  let model, browser, front, installation, service, page;
  beforeAll(async () => {
    const script = (request) => (request.text.includes('Build a house') ? goal.script(request) : planScript(request));
    [model, browser, front] = await Promise.all([startModelServer(script), launchBrowser(), lossyProxy(gitea.url)]);
    const forge = { ...gitea.env, GITEA_URL: front.url, GH_WEBHOOK_SECRET: WEBHOOK_SECRET };
    installation = new Installation({ ...forge, ...model.env, ...PACE });
    service = await installation.serve();
    page = await browser.signIn(service);
  });
  afterEach(() => expect(browser.problems).toEqual([]));
  afterAll(async () => {
    await Promise.all([browser?.close(), installation?.dispose()]);
    await Promise.all([model?.close(), front?.close()]);
  });

  async function watched(files?: Record<string, string>) {
    const repo = await gitea.createRepo({ files });
    const source = `${front.url}/${repo.fullName}`;
    return { repo, source, repositoryId: (await service.client.addRepository({ source })).repository.id };
  }

  test('a steered goal and a plan in mid-approval outlive kill -9, and the plan keeps its order', {
    timeout: 500_000,
  }, async () => {
    const [shop, house] = [await watched(), await watched(GOAL_FILES)];
    await draftPlan({ page, service, ...shop });
    await goal.steer({ page, ...house });

    const lost = front.loseSecondIssue();
    await page.goto('/plans/1');
    await click(page, 'Approve');
    await click(page, 'Create issues and start');
    await lost;
    await service.kill9();
    expect(await titlesOf(shop.repo)).toHaveLength(2);

    service = await installation.serve({ port: service.port });
    await finishPlan({ page, service, ...shop });
    await goal.finish({ page, service, ...house });
  });

  test('a user imports and searches from the terminal, the browser and MCP', async () => {
    await importAndSearch({ page, service, ...(await watched(SHOP_FILES)) });
  });
});

describe.skipIf(giteaMissing)('importing', () => {
  async function setUp() {
    const [instance, repo] = await Promise.all([testInstance(gitea.env), gitea.createRepo()]);
    const createIssues = () => runNow(instance, 'import-issues');
    return { ...instance, createIssues, repo, repository: await instance.repos.add(repo.url, { watched: true }) };
  }

  test('each issue is created once, whatever is repeated or forgotten', async () => {
    const { imports, createIssues, repo, repository, db, scheduler } = await setUp();
    const tooLong = imports.preview({ repository, text: '- a task\n'.repeat(201) });
    await expect(tooLong).rejects.toMatchObject({ code: 'too_large' });
    const { id, status } = await imports.preview({
      repository,
      text: `- One\n  with ${gitea.bot.token}\n- Two\n- Three`,
    });
    await createIssues();
    expect([status, await titlesOf(repo)]).toEqual(['preview', []]);

    await Promise.all([
      imports.approve(id, { items: [1, 2], labels: [] }),
      imports.approve(id, { items: [1], labels: [] }),
    ]);
    await Promise.all([createIssues(), createIssues()]);
    expect((await issuesOf(repo))[0].body).toMatch(/with \[REDACTED\]$/);
    // As if the service had died between creating the issues and recording them.
    await db.updateTable('imported_issues').set({ issue_key: null, url: null }).execute();
    await scheduler.schedule(db, 'import-issues', repository.id);
    await repo.close(1);
    await createIssues();

    const again = await imports.preview({ repository, text: 'Title;Body\nTWO;\nThree;' });
    expect(again.items).toMatchObject([{ state: 'created', issue: { number: 2 } }, { state: 'new' }]);
    await repo.api('PATCH', '', { has_issues: false });
    await imports.approve(again.id, { labels: [] });
    await createIssues();
    expect(await imports.get(again.id)).toMatchObject({ status: 'failed', error: expect.any(String) });
    await repo.api('PATCH', '', { has_issues: true });
    await imports.approve(again.id, { labels: [] });
    await createIssues();
    expect(await titlesOf(repo)).toEqual(['One', 'Two', 'Three']);
    expect((await imports.get(id)).status).toBe('done');
  });

  test('an agent drafts issues from prose, with one repair try, and is not paid twice', async () => {
    const { imports, createIssues, repo, repository, accounts, until, tasks } = await setUp();
    const answer = `printf '%s\\n' 'Here:' '\`\`\`json' '[{"title": "Speed up login", "body": "See README.md"}]' '\`\`\`'`;
    await accounts.add({ alias: 'chatty', type: 'command', command: 'echo No idea' });
    await accounts.add({ alias: 'slow', type: 'command', command: `grep -q 'not valid' && ${answer} || echo Hm` });
    const request = { repository, text: 'Login is slow, people say.', format: 'text' };

    const failed = await imports.preview({ ...request, agent: 'chatty' });
    await expect(imports.approve(failed.id, { labels: [] })).rejects.toMatchObject({ code: 'conflict' });
    await until(failed.taskId);
    expect(await imports.get(failed.id)).toMatchObject({ status: 'failed', error: expect.stringContaining('twice') });

    const { id, taskId } = await imports.preview({ ...request, agent: 'slow' });
    expect(await until(taskId)).toMatchObject({ jobType: 'processTaskImport', state: 'completed', answered: true });
    expect(await imports.preview(request)).toMatchObject({ id, status: 'preview', items: [{ body: 'See README.md' }] });
    expect(await tasks.list({})).toHaveLength(2);
    await imports.approve(id, { labels: [] });
    await createIssues();
    expect([await titlesOf(repo), await repo.branches()]).toEqual([['Speed up login'], ['main']]);
  });
});
