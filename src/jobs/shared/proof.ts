import { stripVTControlCharacters } from 'node:util';
import type { CheckResult, Proof } from '../../model/index.js';
import type { ForgeWrite } from '../../outbox/index.js';
import type { Task } from '../../tasks/index.js';
import { code, cut, fencedEnd, paragraphs } from './markdown.js';

const OUTPUT_LIMIT = 3000;
const SHORTEST_USEFUL_OUTPUT = 40;
const DELETED_TESTS_SHOWN = 20;

const passed = (check: CheckResult) => check.exitCode === 0 && !check.timedOut;

function resultOf(check: CheckResult): string {
  if (check.timedOut) return '❌ timed out';
  if (check.exitCode === null) return '⚪ not run';
  return passed(check) ? '✅ passed' : `❌ failed with exit code ${check.exitCode}`;
}

/** What the service itself ran on the published commit, in at most `limit` characters. Outputs shrink first. */
export function proofSection(
  { proof, commit }: Pick<Task, 'proof' | 'commit'>,
  limit: number,
  base = 'the base branch',
): string {
  const render = (outputLimit: number) =>
    paragraphs(
      '## Proof',
      ...verdict(proof, commit, base),
      deletedTests(proof),
      ...proof.checks.map((check) => checkDetails(check, outputLimit)),
    );
  for (let outputLimit = OUTPUT_LIMIT; outputLimit >= SHORTEST_USEFUL_OUTPUT; outputLimit >>= 1) {
    const section = render(outputLimit);
    if (section.length <= limit) return section;
  }
  return cut(render(0), limit);
}

function checkDetails(check: CheckResult, outputLimit: number): string {
  const output = stripVTControlCharacters(check.output);
  const shown = outputLimit > 0 && output.trim() !== '' && fencedEnd(output, outputLimit);
  return paragraphs(
    `${code(check.command)}: ${resultOf(check)}`,
    shown && (passed(check) ? paragraphs('<details><summary>End of output</summary>', shown, '</details>') : shown),
  );
}

function verdict(
  { status, repairRounds, baseFails, testsFailOnBase }: Proof,
  commit: string | null,
  base: string,
): (string | false)[] {
  if (status === 'none') {
    return [
      'This change was **not checked**: Pullwright ran no checks on it. They are listed under `validation` in ' +
        '`.propr/workflow.yml` on the base branch.',
    ];
  }
  return [
    `Pullwright ran the repository's checks on commit ${commit}, in a clean sandbox: **${status}**. That says nothing of later commits.`,
    repairRounds > 0 && `The agent had ${repairRounds} repair ${repairRounds === 1 ? 'round' : 'rounds'}.`,
    baseFails === true && `The checks fail on ${base} too, without this change.`,
    baseFails === false && `The checks pass on ${base}, without this change.`,
    testsFailOnBase === true && `With only this change's tests applied, the checks fail on ${base}.`,
    testsFailOnBase === false &&
      `With only this change's tests applied, the checks pass on ${base}: those tests do not need the change.`,
  ];
}

function deletedTests({ deletedTests: paths }: Proof): string | false {
  const shown = paths.slice(0, DELETED_TESTS_SHOWN).map((path) => code(path));
  const more = paths.length > shown.length ? ` and ${paths.length - shown.length} more` : '';
  return paths.length > 0 && `**Deleted tests:** ${shown.join(', ')}${more}`;
}

/** GitHub refuses a longer description. */
const STATUS_DESCRIPTION_LIMIT = 140;

/** The command, its result, and at most `room` characters of its last line. */
function checkInBrief(check: CheckResult, room: number): string {
  const result = check.timedOut ? 'timed out' : check.exitCode === null ? 'not run' : `exit ${check.exitCode}`;
  const lastLine = cut(
    stripVTControlCharacters(check.output)
      .trim()
      .split(/[\r\n]/)
      .at(-1)
      ?.trim() ?? '',
    room,
  );
  return `${check.command} (${result}${lastLine && `: ${lastLine}`})`;
}

/** Null when nothing was checked: a green mark would claim a proof, and a pending one would never end. */
export function proofStatus(proof: Proof, commit: string, url: string | null): ForgeWrite | null {
  if (proof.status === 'none') return null;
  const lead = proof.status === 'passed' ? 'Passed' : proof.baseFails ? 'Failed, as on the base' : 'Failed';
  const checks = proof.checks.toSorted((one, other) => Number(passed(one)) - Number(passed(other)));
  const describe = (room: number) => `${lead}: ${checks.map((check) => checkInBrief(check, room)).join('; ')}`;
  const description = [80, 40, 20].map(describe).find((text) => text.length <= STATUS_DESCRIPTION_LIMIT) ?? describe(0);
  return {
    kind: 'commit_status',
    commit,
    context: 'pullwright/proof',
    state: proof.status === 'passed' ? 'success' : 'failure',
    // GitHub also refuses characters of four bytes here.
    description: cut(description.replace(/[\s\p{Cc}\u{10000}-\u{10ffff}]+/gu, ' '), STATUS_DESCRIPTION_LIMIT),
    ...(url && { url }),
  };
}
