import { stripVTControlCharacters } from 'node:util';
import { type CheckResult, outcomeOfChange, type Proof } from '../../contract/index.js';
import { cut } from '../../platform/markdown/index.js';
import type { ForgeWrite } from '../outbox/index.js';
import type { ProvedChange } from './proof.js';

export const STATUS_CONTEXT = 'pullwright/proof';

/** GitHub refuses a longer description. */
const DESCRIPTION_LIMIT = 140;

/**
 * `approver` is who approved this very commit. Null for an unchecked change with no concern: a green mark would claim
 * a proof, and a pending one would never end.
 */
export function proofStatus(change: ProvedChange, url: string | null, approver?: string): ForgeWrite | null {
  const { commit, proof, concerns } = change;
  if (commit === null || (proof.status === 'none' && concerns.length === 0)) return null;
  const status = (state: 'pending' | 'success' | 'failure', description: string): ForgeWrite => ({
    kind: 'commit_status',
    commit,
    context: STATUS_CONTEXT,
    state,
    // GitHub also refuses characters of four bytes here.
    description: cut(description.replace(/[\s\p{Cc}\u{10000}-\u{10ffff}]+/gu, ' '), DESCRIPTION_LIMIT),
    ...(url && { url }),
  });
  const reasons = concerns.map(({ message }) => message).join(' ');
  switch (outcomeOfChange(change)) {
    case 'done':
      return status('success', describeChecks('Passed', proof));
    case 'needs_review':
      return approver
        ? status('success', `Approved by ${approver}: ${reasons}`)
        : status('pending', `Needs a maintainer's approval: ${reasons}`);
    case 'checks_failed':
      return status('failure', describeChecks('Failed', proof));
    case 'incomplete':
      return status('failure', describeChecks('Work remains', proof));
  }
}

function describeChecks(lead: string, proof: Proof): string {
  const checks = proof.checks.toSorted((one, other) => Number(one.exitCode === 0) - Number(other.exitCode === 0));
  if (checks.length === 0) return lead;
  const describe = (room: number) => `${lead}: ${checks.map((check) => checkInBrief(check, room)).join('; ')}`;
  return [80, 40, 20].map(describe).find((text) => text.length <= DESCRIPTION_LIMIT) ?? describe(0);
}

/** The command, its result, and at most `room` characters of its last line. */
function checkInBrief(check: CheckResult, room: number): string {
  const result = check.timedOut ? 'timed out' : check.exitCode === null ? 'not run' : `exit ${check.exitCode}`;
  const lines = stripVTControlCharacters(check.output)
    .trim()
    .split(/[\r\n]/);
  const lastLine = cut(lines.at(-1)?.trim() ?? '', room);
  return `${check.command} (${result}${lastLine && `: ${lastLine}`})`;
}
