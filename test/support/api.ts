import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createParser } from 'eventsource-parser';
import { vi } from 'vitest';
import { createApi, listen } from '../../src/api/index.js';
import { Environment } from '../../src/config/index.js';
import { createIntake } from '../../src/intake/index.js';
import { CSRF_HEADER, createClient, isTerminal } from '../../src/model/index.js';
import { startWorker } from '../../src/pipeline/index.js';
import { openInstance } from '../../src/service/instance.js';

export const WAIT = { timeout: 90_000, interval: 25 };

export type TestApi = Awaited<ReturnType<typeof startApi>>;

/** The real parts behind the real routes, in the test's own process. With `beside`, a second process of that instance. */
export async function startApi(env: Record<string, string> = {}, { worker = false, beside = '' } = {}) {
  const dir = beside || mkdtempSync(join(tmpdir(), 'pullwright-api-'));
  mkdirSync(join(dir, 'home'), { recursive: true });
  const environment = new Environment({
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: join(dir, 'home'),
    PROPR_DATA_DIR: join(dir, 'data'),
    LOG_LEVEL: 'error',
    ...env,
  });
  const instance = await openInstance(environment);
  const stopping = new AbortController();
  const intake = createIntake(instance);
  const app = createApi({ ...instance, intake, stopping: stopping.signal, diagnose: async () => [] });
  const { url, close } = await listen(app, { port: 0 });
  const working = worker ? startWorker(instance, instance.queue, 4) : null;
  const token = readFileSync(join(environment.dataDir, 'admin-token'), 'utf8').trim();
  const owner = createClient({ url, token });

  /** Someone who came through an invitation, with a browser session and a personal token. */
  async function invite(grant: Partial<Parameters<typeof owner.createInvitation>[0]> = {}) {
    const browser = new Browser(url);
    const { body: member } = await browser.redeem((await owner.createInvitation({ name: 'Mia', ...grant })).url);
    const { body: made } = await browser.call('POST', '/api/tokens', { name: 'script' });
    return { id: member.id, browser, token: made.secret, client: createClient({ url, token: made.secret }) };
  }

  return {
    dir,
    url,
    token,
    owner,
    instance,
    app,
    invite,
    ended: (id: string) =>
      vi.waitUntil(async () => {
        const task = await owner.getTask({ id });
        return isTerminal(task.state) && task;
      }, WAIT),
    async stop() {
      stopping.abort();
      await Promise.all([close(), working?.stop(), instance.loginSessions.stop()]);
      await instance.close();
      if (!beside) rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Keeps cookies, and follows no redirect by itself. */
export class Browser {
  readonly cookies = new Map<string, string>();

  constructor(private readonly base: string) {}

  async visit(address: string, init: RequestInit = {}) {
    const cookie = [...this.cookies].map((pair) => pair.join('=')).join('; ');
    const headers = { ...init.headers, cookie };
    const response = await fetch(new URL(address, this.base), { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) {
      const [, name = '', value] = /^([^=]+)=([^;]*)/.exec(line) ?? [];
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    return response;
  }

  /** As a page of ours does. */
  async call(method: string, path: string, body?: unknown, headers: object = { [CSRF_HEADER]: '1' }) {
    const response = await this.visit(path, { method, headers: { ...headers }, body: JSON.stringify(body) });
    return { status: response.status, headers: response.headers, body: JSON.parse(await response.text()) };
  }

  redeem(link: string) {
    return this.call('POST', '/api/auth/link', { code: new URL(link).hash.slice(1) });
  }

  async member() {
    return (await this.call('GET', '/api/auth/session')).body.member;
  }
}

/** Resolves once the stream is ready. */
export async function openEvents(url: string, token: string, headers: Record<string, string> = {}) {
  const abort = new AbortController();
  const response = await fetch(url, {
    headers: { ...headers, Authorization: `Bearer ${token}` },
    signal: abort.signal,
  });
  const events: { event?: string; id?: string; data: ReturnType<typeof JSON.parse> }[] = [];
  const parser = createParser({ onEvent: (event) => events.push({ ...event, data: JSON.parse(event.data) }) });
  const ended = response.body
    ?.pipeThrough(new TextDecoderStream())
    .pipeTo(new WritableStream({ write: (text) => parser.feed(text) }))
    .catch(() => {});
  const until = (text: string) => vi.waitUntil(() => JSON.stringify(events).includes(text), WAIT);
  await until('ready');
  const named = (name: string) => events.filter(({ event }) => event === name).map(({ data }) => data);
  return { events, named, until, ended, close: () => abort.abort() };
}
