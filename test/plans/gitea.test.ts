import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { accessibilityViolations, launchBrowser, screenshot } from '../support/browser.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { type ModelRequest, startModelServer } from '../support/model-server.js';
import { testInstallation } from '../support/service.js';
import { issue } from '../support/workshop.js';

const PATIENTLY = { timeout: 110_000, interval: 400 };

function script({ text }: ModelRequest) {
  if (text.includes('Plan this work')) {
    const more = text.includes('Add a checkout too') ? [issue('checkout', 'cart')] : [];
    const draft = {
      reply: `I planned ${2 + more.length} issues.`,
      title: 'A small shop',
      issues: [issue('cart'), issue('logo'), ...more],
    };
    return { say: `\`\`\`json\n${JSON.stringify(draft)}\n\`\`\`` };
  }
  const name = /Write (\w+)\.txt/.exec(text)?.[1];
  return [{ run: `ls *.txt > /tmp/seen; cp /tmp/seen ${name}.txt` }, { say: `Wrote ${name}.` }];
}

/** Stands before Gitea, and never answers the request that creates the second issue, though Gitea carries it out. */
async function losingOneAnswer(target: string) {
  let posts = 0;
  const server = createServer((request, response) => {
    const lose = request.method === 'POST' && request.url?.endsWith('/issues') && ++posts === 2;
    const { method, headers } = request;
    const outgoing = forward(target + request.url, { method, headers }, (answer) => {
      if (lose) server.emit('lost', answer.resume());
      else answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    request.pipe(outgoing.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, lost: once(server, 'lost') };
}

test.skipIf(giteaMissing)(
  'a plan drafted and approved in the browser reaches three pull requests in order, across a kill in mid-approval',
  { timeout: 400_000 },
  async () => {
    const [gitea, model, browser] = await Promise.all([startGitea(), startModelServer(script), launchBrowser()]);
    onTestFinished(async () => void (await Promise.all([gitea.stop(), model.close(), browser.close()])));
    const front = await losingOneAnswer(gitea.url);
    const installation = testInstallation({
      ...gitea.env,
      ...model.env,
      GITEA_URL: front.url,
      PLAN_POLL_INTERVAL_MS: '1000',
    });
    const shortLease = { TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '4000' };
    const [first, repo] = await Promise.all([installation.serve({ env: shortLease }), gitea.createRepo()]);
    await first.client.addRepository({ source: `${front.url}/${repo.fullName}` });
    const page = await browser.signIn(first);
    const click = (name: string) => page.getByRole('button', { name, exact: true }).click();

    await page.getByRole('link', { name: 'Plans' }).click();
    await page.getByText('No plans yet').waitFor();
    await screenshot(page, 'plans-empty');
    await page.getByRole('link', { name: 'New plan' }).click();
    await page.getByLabel('What should be built?').fill('A shop with a cart and a logo');
    await page.getByLabel('Agent').selectOption('claude');
    await screenshot(page, 'plan-new');
    await click('Draft plan');
    await page.getByText('I planned 2 issues.').waitFor();
    await page.getByLabel('Ask for a change').fill('Add a checkout too');
    await click('Send');
    await click('Move up: Add checkout');
    await expect.poll(() => page.locator('h3').allTextContents()).toEqual(['Add cart', 'Add checkout', 'Add logo']);
    await click('Edit: Add cart');
    await page.getByLabel('Title').fill('Add the <b>cart</b>');
    await page.getByRole('checkbox', { name: 'Add checkout' }).check();
    await click('Save');
    await page.getByRole('alert').getByText('form a circle').waitFor();
    await screenshot(page, 'plan-edit');
    await page.getByRole('checkbox', { name: 'Add checkout' }).uncheck();
    await click('Save');
    await page.getByRole('heading', { name: 'Add the <b>cart</b>' }).waitFor();
    expect(await page.getByRole('region', { name: 'Cost' }).textContent()).toMatch(/Planning<?\$0\.0\d/);
    expect(await accessibilityViolations(page)).toEqual([]);
    await screenshot(page, 'plan-review');

    const file = join(installation.dir, 'plan.json');
    writeFileSync(file, JSON.stringify({ ...(await first.json(['plan', 'get', '1'])), title: 'The shop' }));
    await first.json(['plan', 'edit', '1', file]);
    await page.getByRole('heading', { name: 'The shop' }).waitFor();
    const issues = async () =>
      (await repo.api('GET', '/issues?state=all&type=issues')).map(({ title }) => title).reverse();
    expect(await issues()).toEqual([]);
    await click('Approve');
    await click('Create issues and start');
    await front.lost;
    await first.kill9();
    expect(await issues()).toHaveLength(2);

    const { client } = await installation.serve({ port: first.port });
    const reach = async (...states: string[]) => {
      await expect
        .poll(() => client.getPlan({ id: 1 }), PATIENTLY)
        .toMatchObject({ issues: states.map((state) => ({ state })) });
      return (await client.getPlan({ id: 1 })).issues.map(({ pullRequest }) => pullRequest?.number);
    };
    const merge = (number?: number) =>
      expect
        .poll(() => repo.api('POST', `/pulls/${number}/merge`, { Do: 'merge' }).then(() => true), PATIENTLY)
        .toBe(true);
    const [cart, , logo] = await reach('review', 'waiting', 'review');
    expect(await issues()).toEqual(['Add the <b>cart</b>', 'Add checkout', 'Add logo']);
    expect(await repo.pulls()).toHaveLength(2);

    await merge(cart);
    const [, checkout] = await reach('merged', 'review', 'review');
    expect(await repo.diff(checkout)).toMatch(/\+\+\+ b\/checkout\.txt\n.*\n\+cart\.txt\n$/);
    await page.getByText('1 of 3 issues merged').waitFor();
    await screenshot(page, 'plan-running');
    await merge(logo);
    await merge(checkout);
    await page.getByRole('status').getByText('Done').waitFor();
    expect(await repo.pulls()).toHaveLength(3);
    expect(await accessibilityViolations(page)).toEqual([]);
    await page.goto('/plans');
    await page.getByText('3 of 3').waitFor();
    await screenshot(page, 'plans');
    expect(browser.problems).toEqual([]);
  },
);
