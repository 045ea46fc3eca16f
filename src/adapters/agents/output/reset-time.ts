const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const UNITS: Record<string, number> = { d: DAY, h: HOUR, m: MINUTE, s: 1000 };
const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];

const AMOUNT = /(\d+(?:\.\d+)?) ?(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/g;
const WAIT = new RegExp(`(?:resets?|again|retry(?:ing)?) (?:in|after) ((?:${AMOUNT.source}(?:,| |and)*)+)`);
const DATE = /(?:(?<month>[a-z]{3})[a-z]* (?<day>\d{1,2})(?:st|nd|rd|th)?,? (?:(?<year>\d{4}),? )?(?:at )?)?/;
const TIME = /(?<hour>\d{1,2})(?::(?<minute>\d\d))? ?(?<half>[ap])m(?: \((?<zone>[^)]+)\))?/;
const CLOCK = new RegExp(`(?:resets?|again)(?: at| on)? ${DATE.source}${TIME.source}`);

/** When a limit message says that the limit ends. A time without a zone is in `localZone`, the CLI's own. */
export function resetTime(message: string, now: number, localZone = 'UTC'): number | null {
  const said = message.slice(0, 2000).toLowerCase().replace(/\s+/g, ' ');
  const epochSeconds = /limit reached\|(\d{10})\b/.exec(said)?.[1];
  if (epochSeconds) return Number(epochSeconds) * 1000;
  const wait = WAIT.exec(said)?.[1];
  if (wait) return now + durationMs(wait);
  const clock = CLOCK.exec(said)?.groups;
  if (!clock) return null;
  try {
    return nextOccurrence(clock, now, clock.zone ?? localZone);
  } catch {
    return null; // Not a zone's name.
  }
}

function durationMs(wait: string): number {
  const parts = [...wait.matchAll(AMOUNT)].map(
    ([, amount, unit = '']) => Number(amount) * (unit === 'ms' ? 1 : (UNITS[unit.charAt(0)] ?? 0)),
  );
  return Math.ceil(parts.reduce((sum, part) => sum + part, 0));
}

function nextOccurrence(clock: Record<string, string | undefined>, now: number, zone: string): number | null {
  const today = new Date(now + zoneOffset(now, zone));
  const [year, month, day] = [today.getUTCFullYear(), today.getUTCMonth(), today.getUTCDate()];
  const hour = (Number(clock.hour) % 12) + (clock.half === 'p' ? 12 : 0);
  const at = (...date: [number, number, number]) => {
    const wall = Date.UTC(...date, hour, Number(clock.minute ?? 0));
    return wall - zoneOffset(wall - zoneOffset(wall, zone), zone);
  };
  // Seconds are left out, so a time within the current minute is still today's.
  if (!clock.month) return at(year, month, day) > now - MINUTE ? at(year, month, day) : at(year, month, day + 1);
  const named = MONTHS.indexOf(clock.month);
  if (named < 0) return null;
  const inYear = (which: number) => at(which, named, Number(clock.day));
  if (clock.year) return inYear(Number(clock.year));
  return inYear(year) > now - DAY ? inYear(year) : inYear(year + 1);
}

function zoneOffset(at: number, timeZone: string): number {
  const name = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }).format(at);
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d\d):(\d\d)/.exec(name) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * HOUR + Number(minutes) * MINUTE);
}
