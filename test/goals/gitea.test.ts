import { expect, onTestFinished, test } from 'vitest';
import { accessibilityViolations, launchBrowser, screenshot } from '../support/browser.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { type ModelRequest, startModelServer } from '../support/model-server.js';
import { testInstallation } from '../support/service.js';

const PATIENTLY = { timeout: 110_000, interval: 400 };
const FILES = { '.propr/workflow.yml': 'validation: ["test -f walls"]\n' };
const RECOVERY = { TASK_STATE_RECONCILIATION_ORPHAN_GRACE_MS: '4000', TASK_STATE_RECONCILIATION_INTERVAL_MS: '900' };

test.skipIf(giteaMissing)(
  'a goal is steered in the browser, killed with kill -9, and finishes',
  { timeout: 400_000 },
  async () => {
    const seen = { waiting: false, steered: false };
    let restarted = false;
    function script({ text }: ModelRequest) {
      if (restarted) return { say: 'The house stands.\n\nGOAL_COMPLETE' };
      if (text.includes('Paint the roof red')) {
        seen.steered = text.includes('painted-2');
        return seen.steered ? { hang: true } : { run: 'echo red > roof; echo painted-$((1 + 1))' };
      }
      seen.waiting = text.includes('This is round 2 ');
      return seen.waiting
        ? { hang: true }
        : [{ run: 'touch walls; echo built-$((6 * 7))' }, { say: 'The **walls** are up; the roof remains.' }];
    }
    const [gitea, model, browser] = await Promise.all([startGitea(), startModelServer(script), launchBrowser()]);
    onTestFinished(async () => void (await Promise.all([gitea.stop(), model.close(), browser.close()])));
    const installation = testInstallation({ ...gitea.env, ...model.env, ...RECOVERY });
    const [first, repo] = await Promise.all([installation.serve(), gitea.createRepo({ files: FILES })]);
    await first.client.addRepository({ source: repo.url });
    const page = await browser.signIn(first);
    const click = (name: string) => page.getByRole('button', { name, exact: true }).click();

    await page.getByRole('link', { name: 'Goals' }).click();
    await page.getByText('No goals yet').waitFor();
    await screenshot(page, 'goals-empty');
    await page.getByRole('link', { name: 'New goal' }).click();
    await page.getByLabel('What must be true in the end?').fill('Build a house\n\nWith walls and a roof.');
    await page.getByLabel('Agent').selectOption('claude');
    await page.getByLabel('Spend cap').fill('5');
    await screenshot(page, 'goal-new');
    await click('Start goal');
    await page.getByText('are up; the roof remains.').waitFor();
    expect(await repo.pulls()).toMatchObject([{ draft: true, body: expect.stringContaining('the roof remains') }]);

    await expect.poll(() => seen.waiting, PATIENTLY).toBe(true);
    await click('Pause');
    await page.getByRole('region', { name: 'Details' }).getByText('Waiting').waitFor();
    await page.getByLabel('Message to the agent').fill('Paint the roof red');
    await click('Send');
    await page.getByText('Not yet answered').waitFor();
    expect(await accessibilityViolations(page)).toEqual([]);
    await screenshot(page, 'goal-paused');
    await click('Resume');
    await expect.poll(() => seen.steered, PATIENTLY).toBe(true);

    await first.kill9();
    restarted = true;
    const second = await installation.serve({ port: first.port });
    const goal = await second.json(['goal', 'get', '1', '--wait']);
    expect(goal).toMatchObject({
      status: 'done',
      maxCostUsd: 5,
      roundCount: 2,
      messages: [{ round: 2 }],
      task: { attemptNumber: 1 },
    });
    expect(model.requests.at(-1).text).toContain('built-42');
    expect(await repo.readFile('roof', goal.branch)).toBe('red\n');
    expect((await repo.branches()).sort()).toEqual(['main', goal.branch]);
    expect(await repo.pulls()).toMatchObject([{ draft: false, head: { sha: goal.rounds[1].commit } }]);
    const notes = [/Round 1.*walls/s, /Round 2.*The house stands/s].map((note) => ({
      body: expect.stringMatching(note),
    }));
    await expect.poll(() => repo.comments(goal.pullRequest.number), PATIENTLY).toMatchObject(notes);

    await page.getByText('Taken up in round 2').waitFor();
    await screenshot(page, 'goal-done');
    await page.goto('/goals');
    await page.getByRole('link', { name: 'Build a house' }).waitFor();
    await screenshot(page, 'goals');
    expect(browser.problems).toEqual([]);
  },
);
