import { createParser } from 'eventsource-parser';
import { vi } from 'vitest';
import { CSRF_HEADER } from '../../src/contract/index.js';

export const WAIT = { timeout: 90_000, interval: 25 };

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
