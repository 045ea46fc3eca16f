import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { accessibilityViolations, screenshot } from '../support/browser.js';

export const click = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();

export const follow = (page: Page, name: string | RegExp) =>
  page.getByRole('link', { name, exact: true }).first().click();

export const see = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();

export const seeState = (page: Page, state: string) =>
  page.locator('.page-header').getByText(state, { exact: true }).waitFor();

export const taskIdOf = (page: Page) => new URL(page.url()).pathname.split('/')[2];

export async function fill(page: Page, fields: Record<string, string>) {
  for (const [label, text] of Object.entries(fields)) await page.getByLabel(label, { exact: true }).fill(text);
}

/** Opens a dialog, fills it in, submits it and waits until it has closed. */
export async function throughDialog(page: Page, opener: string, fields: Record<string, string>, submit: string) {
  await click(page, opener);
  await fill(page, fields);
  await page.getByRole('dialog').getByRole('button', { name: submit, exact: true }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

/** The page as it is now passes axe, and fits a phone. */
export async function inspect(page: Page, name: string) {
  expect(await accessibilityViolations(page)).toEqual([]);
  await glance(page, name);
}

/** Without axe, for another state of a page that it has seen. */
export async function glance(page: Page, name: string) {
  const size = page.viewportSize();
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.evaluate('document.documentElement.scrollWidth'), `the width of ${name}`).toBeLessThanOrEqual(360);
  await page.setViewportSize(size);
  await screenshot(page, name);
}
