import type { AgentErrorCause } from '../../../contract/index.js';
import { saysOutOfCredit } from '../../gateway/index.js';

export type FailureKind = AgentErrorCause | 'limit';

const STATUS = /\b(?:status(?: code)?|api error|http|code)"?[:= ]{1,3}([45]\d\d)\b/i;
const PHRASES: [FailureKind, RegExp][] = [
  [
    'limit',
    /usage.?limit|rate.?limit|hit your .{0,20}(limit|cap)|too many requests|resource.exhausted|usage exceeded/i,
  ],
  ['limit', /quota (reached|exceeded)|exceeded .{0,20}quota|out of (quota|credits)|credit limit/i],
  [
    'credentials',
    /unauthori[sz]ed|unauthenticated|authenticat|api.?key|not logged in|(log|sign) ?in again|refresh token/i,
  ],
  ['transient', /overloaded|high demand|at capacity|unavailable|internal server|bad gateway|timed? ?out|ECONN|EPIPE/i],
  ['transient', /disconnected|connection.{0,30}(lost|error|reset|closed|refused|failed)|(unable to|cannot) connect/i],
  ['transient', /error sending request|socket hang up|fetch failed|network error/i],
];

/** Only for what a CLI reports as an error, never for what the agent says. */
export function classify(message: string, knownStatus = 0): FailureKind {
  const status = knownStatus || Number(STATUS.exec(message)?.[1] ?? 0);
  if (status === 402 || saysOutOfCredit(message)) return 'credit';
  if (status === 429) return 'limit';
  if (status === 401) return 'credentials';
  if (status === 408 || status >= 500) return 'transient';
  const kind = PHRASES.find(([, phrase]) => phrase.test(message))?.[0] ?? 'other';
  // A request that was refused for its content would be refused again.
  return status >= 400 && kind === 'transient' ? 'other' : kind;
}
