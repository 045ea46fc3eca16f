import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { attach } from '../features/pull-requests/gitea-steps.js';
import { launchBrowser } from '../support/browser.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { eventsOf } from '../support/instance.js';
import { startModelServer } from '../support/model-server.js';
import { testInstallation } from '../support/service.js';

const PATIENTLY = { timeout: 120_000, interval: 400 };
const CHROMIUM = existsSync('/usr/bin/chromium-headless-shell') ? 'chromium-headless-shell' : 'chromium --headless';
const PAGE = `<!doctype html><meta charset="utf-8"><body style="font: 20px sans-serif; margin: 24px; background: #f6f7f9">
<h2>Your cart</h2>
<p>Teapot: 1999</p>
`;
const FILES = {
  'cart.html': PAGE,
  '.propr/workflow.yml': `validation:
  - ${CHROMIUM} --no-sandbox --hide-scrollbars --window-size=360,170 --screenshot=$PROPR_ARTIFACTS_DIR/cart.png file://$PWD/cart.html
`,
};
const TODO = { subject: 'Format the price', description: 'In cart.html' };

test.skipIf(giteaMissing)(
  'a question, an answer after a restart, steering, screenshots, a thread and a lesson',
  { timeout: 400_000 },
  async () => {
    const gitea = await startGitea();
    onTestFinished(gitea.stop);
    const repo = await gitea.createRepo({ name: 'shop', files: FILES, private: true });
    const model = await startModelServer(({ text, turn }) => {
      const edit = (to: string) => `sed -i 's/Teapot: .*/Teapot: ${to}<\\/p>/' cart.html`;
      if (text.includes('Add a mug')) return [{ say: 'Nothing to do. <status>answered</status>' }];
      const [line] = /\[line:\d+\](?=\\n)/.exec(text) ?? [];
      if (line) {
        const say = `Moved the sign.\n<replies>\n${line} changed: The sign now follows the amount.\n</replies>\n<lesson>The currency sign follows the amount.</lesson>`;
        return [{ run: edit('<b>19,99 €<\\/b>') }, { say }];
      }
      if (text.includes('in bold'))
        return text.includes('EDITED\\n') || text.includes('"EDITED"')
          ? { say: 'Prices are in euros, in bold.\n<pr-title>Show prices in euros</pr-title>' }
          : { run: `${edit('<b>€19,99<\\/b>')}; echo EDI''TED` };
      if (text.includes('Euros, please')) return turn < 2 ? { tool: 'TaskCreate', input: TODO } : { run: 'sleep 100' };
      return [
        { run: 'cat /opt/propr/attachments/*crash.log' },
        { say: 'Which currency should prices be in?\n<status>blocked</status>' },
      ];
    });
    onTestFinished(model.close);
    let service = await testInstallation({ ...gitea.env, ...model.env, POLLING_INTERVAL_MS: '1000' }).serve();
    await service.client.addRepository({ source: repo.url });
    const newest = async () => (await service.client.listTasks({})).tasks[0];
    const said = async (number: number) => (await repo.comments(number)).map(({ body }) => body).join('\n');

    const issue = await repo.createIssue({
      title: 'Prices look wrong',
      body: 'Make them look right.',
      labels: ['llm-claude'],
    });
    await attach(gitea, repo, String(issue), 'crash.log', Buffer.from('price=1999 unformatted'));
    await repo.label(issue, 'AI');
    await expect.poll(() => said(issue), PATIENTLY).toContain('> Which currency');
    expect(model.requests.at(-1).text).toContain('price=1999 unformatted');

    await service.stop();
    await repo.comment(issue, 'Euros, please.');
    service = await service.installation.serve();
    await expect.poll(() => said(issue), PATIENTLY).toMatch(/The agent is at work\.\s+- ⬜ Format the price/);
    await repo.comment(issue, 'And put the amount in bold.');
    const task = await service.waitForTask((await newest()).id);
    expect(task).toMatchObject({ outcome: 'done', attemptNumber: 2 });
    expect(eventsOf(task, 'session.resumed')).toHaveLength(2);
    expect(await repo.readFile('cart.html', task.branch)).toContain('<b>€19,99</b>');

    const { number, url } = task.pullRequest;
    await expect.poll(() => said(number), PATIENTLY).toMatch(/Before.*After.*\/attachments\/.*\/attachments\//s);
    const [image] = /http\S+?\/attachments\/[\w-]+/.exec(await said(number));
    expect((await fetch(image, { redirect: 'manual' })).ok).toBe(false);

    await repo.review(number, {
      comments: [{ path: 'cart.html', line: 3, body: 'We put the sign after the amount. Please remember that.' }],
    });
    await expect.poll(() => repo.lineComments(number), PATIENTLY).toHaveLength(2);
    const followUp = await newest();
    expect((await repo.lineComments(number))[1]).toMatchObject({
      path: 'cart.html',
      position: 3,
      body: expect.stringMatching(new RegExp(`Changed in.. ${followUp.commit}.*The sign now follows`, 's')),
    });
    await expect.poll(() => said(number), PATIENTLY).toContain('`/accept 1`');
    await repo.comment(number, '/accept 1');
    await expect.poll(() => said(number), PATIENTLY).toContain('**Accepted.**');
    expect(await service.json(['repo', 'note', 'list', repo.url])).toMatchObject([
      { state: 'active', author: 'maintainer' },
    ]);

    const next = await repo.createIssue({ title: 'Add a mug', labels: ['llm-claude'] });
    await repo.assign(next, gitea.bot);
    await expect.poll(() => repo.labels(next), PATIENTLY).toContain('AI-answered');
    expect(model.requests.at(-1).text).toContain('- The currency sign follows the amount.');

    const browser = await launchBrowser();
    onTestFinished(browser.close);
    const page = await browser.newPage({ url: gitea.url });
    await page.goto('/user/login');
    await page.locator('#user_name').fill(gitea.maintainer.login);
    await page.locator('#password').fill(gitea.maintainer.password);
    await page.keyboard.press('Enter');
    await page.waitForURL((address) => !address.pathname.includes('login'));
    await page.goto(url);
    const widths = async () => {
      const images = await page.locator('.markup table img').all();
      for (const each of images) await each.scrollIntoViewIfNeeded();
      return Promise.all(images.map((each) => each.evaluate((element) => element.naturalWidth)));
    };
    await expect.poll(widths, PATIENTLY).toEqual([360, 360, 360, 360]);
    if (process.env.SCREENSHOTS) await page.screenshot({ path: '.cache/screenshots/pull-request.png', fullPage: true });
  },
);
