import { PullwrightError } from '../../contract/index.js';

const SCALE = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max', 'ultra'];

/** The level that a CLI offers nearest to the one asked for; null if it has no levels. */
export function nearestEffort(effort: string | null, offered: string[]): string | null {
  if (!effort || offered.length === 0) return null;
  const wanted = SCALE.indexOf(effort.trim().toLowerCase());
  if (wanted < 0) {
    throw new PullwrightError('invalid_input', `There is no effort level "${effort}"; use ${offered.join(', ')}.`);
  }
  return offered.findLast((level) => SCALE.indexOf(level) <= wanted) ?? offered[0] ?? null;
}
