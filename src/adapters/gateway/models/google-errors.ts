import { objectOf, objectsOf, textOf } from './json.js';

const DAY_MS = 86_400_000;

/** What the details of an error of Google's say beyond its status; null if nothing. */
export function googleRefusal(error: unknown, now: number): { status: number; resetsAt: number | null } | null {
  const details = objectsOf(objectOf(error).details);
  // A wrong key is a 400 there.
  if (details.some(({ reason }) => reason === 'API_KEY_INVALID')) return { status: 401, resetsAt: null };
  const quotas = details.flatMap(({ violations }) => objectsOf(violations)).map(({ quotaId }) => textOf(quotaId));
  // Its delay is under a minute even when the day's quota is used up.
  if (quotas.some((id) => id.includes('PerDay'))) return { status: 429, resetsAt: nextPacificMidnight(now) };
  const delay = details.map(({ retryDelay }) => Number.parseFloat(textOf(retryDelay))).find(Number.isFinite);
  const isLimit = objectOf(error).code === 429 && delay !== undefined;
  return isLimit ? { status: 429, resetsAt: Math.ceil(now + delay * 1000) } : null;
}

/** When daily quotas reset. It is an hour off on the two days that the clocks change. */
function nextPacificMidnight(now: number): number {
  const clock = new Date(now).toLocaleTimeString('en-GB', { timeZone: 'America/Los_Angeles', hourCycle: 'h23' });
  const seconds = clock.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
  return now - seconds * 1000 + DAY_MS;
}
