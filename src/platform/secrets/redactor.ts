import { MIN_SECRET } from './encodings.js';
import { isOrdinary, loginIn } from './ordinary.js';
import { redactorOf } from './redaction.js';
import type { Redactor } from './types.js';

export const createRedactor = (): Redactor => redactorOf(secretParts);

/** The password in an address is a secret without the rest, too. */
function secretParts(value: string): string[] {
  return [value, loginIn(value)?.password ?? ''].filter((part) => part.length >= MIN_SECRET && !isOrdinary(part));
}
