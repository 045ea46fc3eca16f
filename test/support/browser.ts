import { mkdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { chromium, type Page } from 'playwright-core';
import which from 'which';
import { OWNER_ID } from '../../src/contract/index.js';
import type { TestService } from './service.js';

const SCREENSHOTS = fileURLToPath(new URL('../../.cache/screenshots', import.meta.url));
const WIDE = { width: 1280, height: 800 };
const NARROW = { width: 390, height: 800 };

/** The system's Chromium, which can reach only loopback. Share one between the tests of a file, and close it. */
export async function launchBrowser() {
  const browser = await chromium.launch({
    executablePath: (await which('chromium-headless-shell', { nothrow: true })) ?? (await which('chromium')),
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost', '--no-proxy-server'],
  });
  /** Uncaught errors and violations of the content security policy, in any page. Expect it to stay empty. */
  const problems: string[] = [];

  /** A visitor with no cookies. `page.goto` takes a path. */
  async function newPage(service: TestService) {
    const page = await browser.newPage({ baseURL: service.url, viewport: WIDE, reducedMotion: 'reduce' });
    page.setDefaultTimeout(60_000);
    page.on('pageerror', (error) => problems.push(`${page.url()}: ${error.stack}`));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) problems.push(`${page.url()}: ${message.text()}`);
    });
    return page;
  }

  /** A page signed in through a one-time link; by default the owner's. */
  async function signIn(service: TestService, link?: string) {
    const page = await newPage(service);
    await page.goto(link ?? (await service.client.createSignInLink({ id: OWNER_ID })).url);
    await page.getByRole('button', { name: 'Sign in' }).click();
    await page.locator('.shell').waitFor();
    return page;
  }

  return { problems, newPage, signIn, close: () => browser.close() };
}

async function untilLoaded(page: Page) {
  await page.locator('body:has(h1):not(:has(.loading))').waitFor();
}

/** axe's serious and critical findings, one line for each element. Expect `[]`. */
export async function accessibilityViolations(page: Page): Promise<string[]> {
  await untilLoaded(page);
  // Evaluated, since the content security policy refuses a script element.
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  return page.evaluate(`axe.run({ resultTypes: ['violations'], preload: false }).then(({ violations }) => violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map((node) => location.pathname + ' ' + id + ': ' + node.html)))`);
}

/** With SCREENSHOTS=1, saves the page to .cache/screenshots: wide and narrow, light and dark. */
export async function screenshot(page: Page, name: string) {
  if (!process.env.SCREENSHOTS) return;
  await untilLoaded(page);
  mkdirSync(SCREENSHOTS, { recursive: true });
  for (const [size, viewport] of Object.entries({ narrow: NARROW, wide: WIDE })) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ['dark', 'light'] as const) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: `${SCREENSHOTS}/${name}-${size}-${colorScheme}.png`, fullPage: true });
    }
  }
}
