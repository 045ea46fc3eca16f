import type { IncomingHttpHeaders } from 'node:http';
import type { ModelActivity } from '../types.js';
import { googleRefusal } from './google-errors.js';
import { objectOf, parseObject, textOf } from './json.js';
import { resetTimeIn, resetTimeOf } from './rate-limit.js';

export type Failure = Extract<ModelActivity, { type: 'refused' }>;

const STATUSES = new Map([
  ['overloaded_error', 529],
  ['rate_limit_error', 429],
  ['rate_limit_exceeded', 429],
  ['insufficient_quota', 429],
  ['usage_limit_reached', 429],
  ['billing_error', 402],
  ['authentication_error', 401],
  ['invalid_request_error', 400],
  ['invalid_prompt', 400],
  ['context_length_exceeded', 400],
]);
const MAX_MESSAGE_CHARS = 2000;
const OUT_OF_CREDIT =
  /credit balance is too low|insufficient.(quota|credits?|balance)|billing_(error|hard_limit|not_active)|(exceeded your current quota|quota exceeded)[,.] (please )?check your plan/i;
/** Google words its per-minute limit as OpenAI words an empty account. */
const LIFTS_BY_ITSELF = /resource.exhausted|rate-limits|retry in \d/i;

/** Whether a provider's error is one that no wait mends. */
export const saysOutOfCredit = (error: string) => OUT_OF_CREDIT.test(error) && !LIFTS_BY_ITSELF.test(error);

/** An error inside a stream that began with 200. */
export function streamFailure(error: unknown): Failure {
  const { code, type } = objectOf(error);
  return failureOf(STATUSES.get(textOf(code)) ?? STATUSES.get(textOf(type)) ?? 500, {}, error);
}

export function httpFailure(status: number, headers: IncomingHttpHeaders, body: string): Failure {
  const answer = parseObject(body);
  return failureOf(status, headers, answer?.error ?? answer);
}

function failureOf(status: number, headers: IncomingHttpHeaders, error: unknown): Failure {
  const google = googleRefusal(error, Date.now());
  if (google) return { type: 'refused', ...google };
  const { code, type, message } = objectOf(error);
  const said = [code, type, message, error].map(textOf).join(' ').slice(0, MAX_MESSAGE_CHARS);
  if (status === 402 || saysOutOfCredit(said)) return { type: 'refused', status, resetsAt: null, outOfCredit: true };
  const now = Date.now();
  const resetsAt = status === 429 ? (resetTimeOf(headers, now) ?? resetTimeIn(said, now)) : null;
  return { type: 'refused', status, resetsAt };
}
