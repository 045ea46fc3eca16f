import { expect } from 'vitest';
import { accessibilityViolations, screenshot } from '../../support/browser.js';
import type { ModelRequest } from '../../support/model-server.js';
import { click, PATIENTLY } from './steps.js';

export const GOAL_FILES = { '.propr/workflow.yml': 'validation: ["test -f walls"]\n' };

export function goalStory() {
  const seen = { waiting: false, steered: false, restarted: false, lastPrompt: '' };

  function script({ text }: ModelRequest) {
    seen.lastPrompt = text;
    if (seen.restarted) return { say: 'The house stands.\n\nGOAL_COMPLETE' };
    if (text.includes('Paint the roof red')) {
      seen.steered = text.includes('painted-2');
      return seen.steered ? { hang: true } : { run: 'echo red > roof; echo painted-$((1 + 1))' };
    }
    seen.waiting = text.includes('This is round 2 ');
    return seen.waiting
      ? { hang: true }
      : [{ run: 'touch walls; echo built-$((6 * 7))' }, { say: 'The **walls** are up; the roof remains.' }];
  }

  /** Leaves the agent at work in its second round. */
  async function steer({ page, repo, repositoryId }) {
    await page.getByRole('link', { name: 'Goals' }).click();
    await page.getByText('No goals yet').waitFor();
    await screenshot(page, 'goals-empty');
    await page.getByRole('link', { name: 'New goal' }).click();
    await page.getByLabel('Repository').selectOption(repositoryId);
    await page.getByLabel('What must be true in the end?').fill('Build a house\n\nWith walls and a roof.');
    await page.getByLabel('Agent').selectOption('claude');
    await page.getByLabel('Spend cap').fill('5');
    await screenshot(page, 'goal-new');
    await click(page, 'Start goal');
    await page.getByText('are up; the roof remains.').waitFor();
    expect(await repo.pulls()).toMatchObject([{ draft: true, body: expect.stringContaining('the roof remains') }]);

    await expect.poll(() => seen.waiting, PATIENTLY).toBe(true);
    await click(page, 'Pause');
    await page.getByRole('region', { name: 'Details' }).getByText('Waiting').waitFor();
    await page.getByLabel('Message to the agent').fill('Paint the roof red');
    await click(page, 'Send');
    await page.getByText('Not yet answered').waitFor();
    expect(await accessibilityViolations(page)).toEqual([]);
    await screenshot(page, 'goal-paused');
    await click(page, 'Resume');
    await expect.poll(() => seen.steered, PATIENTLY).toBe(true);
    seen.restarted = true;
  }

  async function finish({ page, service, repo }) {
    const goal = await service.json(['goal', 'get', '1', '--wait']);
    expect(goal).toMatchObject({
      status: 'done',
      maxCostUsd: 5,
      roundCount: 2,
      messages: [{ round: 2 }],
      task: { attemptNumber: 1 },
    });
    expect(seen.lastPrompt).toContain('built-42');
    expect(await repo.readFile('roof', goal.branch)).toBe('red\n');
    expect((await repo.branches()).sort()).toEqual(['main', goal.branch]);
    expect(await repo.pulls()).toMatchObject([{ draft: false, head: { sha: goal.rounds[1].commit } }]);
    const notes = [/Round 1.*walls/s, /Round 2.*The house stands/s].map((note) => ({
      body: expect.stringMatching(note),
    }));
    await expect.poll(() => repo.comments(goal.pullRequest.number), PATIENTLY).toMatchObject(notes);

    await page.goto('/goals/1');
    await page.getByText('Taken up in round 2').waitFor();
    await screenshot(page, 'goal-done');
    await page.goto('/goals');
    await page.getByRole('link', { name: 'Build a house' }).waitFor();
    await screenshot(page, 'goals');
  }

  return { script, steer, finish };
}
