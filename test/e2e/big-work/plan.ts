import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { accessibilityViolations, screenshot } from '../../support/browser.js';
import type { ModelRequest } from '../../support/model-server.js';
import { issue } from '../../support/workshop.js';
import { click, PATIENTLY, titlesOf } from './steps.js';

export function planScript({ text }: ModelRequest) {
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

export async function draftPlan({ page, service, repo, repositoryId }) {
  await page.getByRole('link', { name: 'Plans' }).click();
  await page.getByText('No plans yet').waitFor();
  await screenshot(page, 'plans-empty');
  await page.getByRole('link', { name: 'New plan' }).click();
  await page.getByLabel('Repository').selectOption(repositoryId);
  await page.getByLabel('What should be built?').fill('A shop with a cart and a logo');
  await page.getByLabel('Agent').selectOption('claude');
  await screenshot(page, 'plan-new');
  await click(page, 'Draft plan');
  await page.getByText('I planned 2 issues.').waitFor();
  await page.getByLabel('Ask for a change').fill('Add a checkout too');
  await click(page, 'Send');
  await click(page, 'Move up: Add checkout');
  await expect.poll(() => page.locator('h3').allTextContents()).toEqual(['Add cart', 'Add checkout', 'Add logo']);
  await click(page, 'Edit: Add cart');
  await page.getByLabel('Title').fill('Add the <b>cart</b>');
  await page.getByRole('checkbox', { name: 'Add checkout' }).check();
  await click(page, 'Save');
  await page.getByRole('alert').getByText('form a circle').waitFor();
  await screenshot(page, 'plan-edit');
  await page.getByRole('checkbox', { name: 'Add checkout' }).uncheck();
  await click(page, 'Save');
  await page.getByRole('heading', { name: 'Add the <b>cart</b>' }).waitFor();
  expect(await page.getByRole('region', { name: 'Cost' }).textContent()).toMatch(/Planning<?\$0\.0\d/);
  expect(await accessibilityViolations(page)).toEqual([]);
  await screenshot(page, 'plan-review');

  const file = join(service.installation.dir, 'plan.json');
  writeFileSync(file, JSON.stringify({ ...(await service.client.getPlan({ id: 1 })), title: 'The shop' }));
  expect((await service.cli(['plan', 'edit', '2', file])).stderr).toContain('holds plan 1, not plan 2');
  await service.json(['plan', 'edit', '1', file]);
  await page.getByRole('heading', { name: 'The shop' }).waitFor();
  expect(await titlesOf(repo)).toEqual([]);
}

export async function finishPlan({ page, service: { client }, repo }) {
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
  expect(await titlesOf(repo)).toEqual(['Add the <b>cart</b>', 'Add checkout', 'Add logo']);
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
}
