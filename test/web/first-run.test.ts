import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { Installation } from '../support/service.js';
import { click, fill, follow, glance, inspect, see, seeState, throughDialog } from './support.js';

const AGENT = `cat > /dev/null; echo "Hello, $GREETED" > hello.txt; echo 'Added **hello.txt**.'`;

describe.skipIf(giteaMissing)('a new installation', () => {
  const installation = new Installation();
  let service, gitea, repo, browser, page;

  beforeAll(async () => {
    [service, gitea, browser] = await Promise.all([installation.serve(), startGitea(), launchBrowser()]);
    repo = await gitea.createRepo({ name: 'shop', files: { '.propr/workflow.yml': 'validation: [cat hello.txt]\n' } });
    page = await browser.signIn(service);
  });
  afterEach(() => expect(browser.problems).toEqual([]));
  afterAll(() => Promise.all([browser?.close(), installation.dispose(), gitea?.stop()]));

  test('says on each empty page what to do next', async () => {
    await see(page, 'Welcome to Pullwright');
    await inspect(page, 'first-run');
    const hints = {
      Tasks: 'No tasks yet',
      Inbox: 'No notices yet',
      Figures: 'No pull request in this period',
      Repositories: 'No repository yet',
      'New task': 'needs a repository',
    };
    for (const [link, hint] of Object.entries(hints)) {
      await follow(page, link);
      await see(page, hint);
      await glance(page, `empty-${link.replace(' ', '-').toLowerCase()}`);
    }
  });

  test('goes from first run to a pull request', async () => {
    await follow(page, 'Dashboard');
    await click(page, 'Connect Gitea');
    await fill(page, { Address: gitea.url, 'Access token': 'a-wrong-token' });
    await click(page, 'Connect');
    await page.getByRole('dialog').getByRole('alert').waitFor();
    expect(await page.getByLabel('Address').inputValue()).toBe(gitea.url);
    await fill(page, { 'Access token': gitea.bot.token });
    await click(page, 'Connect');
    await page.getByLabel('Step 1, done').waitFor();

    await click(page, 'Add agent');
    await page.getByLabel('Type').selectOption('command');
    await page.getByText('More options').click();
    await fill(page, { Alias: 'greeter', 'Shell line': AGENT, 'Environment variables': 'GREETED=you' });
    await page.getByLabel('Use it when').check();
    await inspect(page, 'add-agent');
    await click(page, 'Save agent');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    // Saved again as it is shown, with [REDACTED], the variable keeps its value.
    await throughDialog(page, 'Edit greeter', {}, 'Save agent');

    await throughDialog(page, 'Add repository', { Address: `${gitea.url}/maintainer/shop` }, 'Watch repository');
    await follow(page, 'Start a task');
    await fill(page, { 'What should the agent do?': 'Say hello', 'Spend cap (USD)': '2' });
    await inspect(page, 'new-task');
    await page.keyboard.press('Control+Enter');

    await seeState(page, 'Done');
    expect(await page.getByRole('link', { name: 'Pull request #1' }).getAttribute('href')).toBe(
      `${gitea.url}/maintainer/shop/pulls/1`,
    );
    await follow(page, 'Changes');
    await see(page, '+Hello, you');
    await inspect(page, 'task-changes');
    await follow(page, 'Proof');
    await see(page, 'The checks pass');
    await inspect(page, 'task-proof');
    expect(await repo.branches()).toHaveLength(2);
  });

  test('offers a test of the forge, and shows what is missing', async () => {
    await page.goto('/setup');
    await fill(page, { 'Scratch repository': `${gitea.url}/maintainer/hidden` });
    await page.getByLabel('Pullwright may open').check();
    await click(page, 'Run the test');
    await see(page, 'The credentials need read access');
    await inspect(page, 'live-check');
  });

  test('lets an invited member sign in through Gitea, and shows only what is theirs', async () => {
    const app = await gitea.admin.api('POST', '/user/applications/oauth2', {
      name: 'Pullwright',
      redirect_uris: [`${service.url}/api/auth/gitea/callback`],
      confidential_client: true,
    });
    await page.goto('/settings/integrations');
    await throughDialog(
      page,
      'Set up sign-in',
      { 'Client ID': app.client_id, 'Client secret': app.client_secret },
      'Save sign-in',
    );
    await inspect(page, 'settings-integrations');
    await follow(page, 'Access');
    await click(page, 'Invite');
    await fill(page, { Name: 'Olive' });
    await click(page, 'Create link');
    const invited = await browser.signIn(service, await page.locator('dialog code').textContent());
    await page.keyboard.press('Escape');

    await see(invited, 'No agent is working');
    await glance(invited, 'empty-dashboard');
    await follow(invited, 'Olive');
    await follow(invited, 'Link Gitea account');
    await invited.locator('#user_name').fill('outsider');
    await invited.locator('#password').fill(gitea.outsider.password);
    await invited.keyboard.press('Enter');
    await invited.locator('#authorize-app').click();
    await see(invited, 'outsider on Gitea');
    await click(invited, 'Sign out');
    await invited.waitForURL('/sign-in');

    await invited.goto('/tasks');
    await inspect(invited, 'sign-in');
    await follow(invited, 'Continue with Gitea');
    await see(invited, 'No tasks yet');
    expect(await invited.getByRole('link', { name: /^(Agents|Access|Settings)$/ }).count()).toBe(0);

    // Neither page is reloaded: each follows what the other did.
    await see(page, 'outsider on Gitea');
    await click(page, 'Edit Olive');
    await page.getByLabel('maintainer/shop').check();
    await click(page, 'Save member');
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await inspect(page, 'access');
    await see(invited, 'Say hello');

    await throughDialog(page, 'Remove Olive', {}, 'Remove member');
    await see(invited, 'Continue with Gitea');
    await follow(page, 'Audit trail');
    await see(page, 'Remove member');
    await inspect(page, 'audit');
  });
});
