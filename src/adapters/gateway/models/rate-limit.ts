import type { IncomingHttpHeaders } from 'node:http';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** When a 429's limit lifts, in epoch milliseconds. */
export function resetTimeOf(headers: IncomingHttpHeaders, now: number): number | null {
  const header = (name: string) => String(headers[name] ?? '').trim();
  const number = (name: string) => (header(name) ? Number(header(name)) : Number.NaN);
  const exhausted = Object.keys(headers)
    .filter((name) => /ratelimit-.*remaining/.test(name) && number(name) === 0)
    .map((name) => header(name.replace('remaining', 'reset')))
    .map((reset) => (/^\d{4}-/.test(reset) ? Date.parse(reset) : now + durationOf(reset)))
    .filter(Number.isFinite);
  const candidates = [
    number('anthropic-ratelimit-unified-reset') * 1000,
    now + number('retry-after-ms'),
    now + number('retry-after') * 1000,
    Date.parse(header('retry-after')),
    Math.max(...exhausted),
  ];
  const time = candidates.find(Number.isFinite);
  return time === undefined ? null : Math.ceil(time);
}

/** The same from an error's text, such as "Please try again in 27.6s". */
export function resetTimeIn(message: string, now: number): number | null {
  const wait = /(?:try again|retry) (?:in|after) ([\d.]+ ?[a-z][\w.]*)/i.exec(message)?.[1] ?? '';
  const time = now + durationOf(wait.replace(' ', ''));
  return Number.isFinite(time) ? Math.ceil(time) : null;
}

/** Reads the likes of `6m0s` and `20ms`. */
function durationOf(text: string): number {
  const parts = [...text.matchAll(/([\d.]+)(ms|[smhd])/g)];
  if (parts.length === 0) return Number.NaN;
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}
