import { stripVTControlCharacters } from 'node:util';
import {
  changeRunText,
  checkTone,
  type Proof,
  type ProvedCheck,
  proofRemarks,
  proofVerdict,
  runText,
  testGroups,
} from '../../contract/index.js';
import { code, cutLines, fencedEnd, literal, paragraphs } from '../../platform/markdown/index.js';
import type { Task } from '../tasks/index.js';
import { concernsList } from './format.js';

export type ProvedChange = Pick<Task, 'proof' | 'concerns' | 'incomplete' | 'commit'>;

const OUTPUT_LIMIT = 3000;
const MIN_USEFUL_OUTPUT = 40;
const CONCERNS_LIMIT = 8000;
const MAX_NAMES = 20;
const MAX_REMARKS = 20;

const verdictMarks = { done: '✅', unchecked: '⚪', needs_review: '⚠️', checks_failed: '❌', incomplete: '🚧' };
const checkMarks = { success: '✅', warning: '⚠️', danger: '❌', neutral: '⚪' };

/** What the service itself saw of the published commit, in at most `limit` characters. What is folded shrinks first. */
export function proofSection(change: ProvedChange, limit: number): string {
  const { proof, commit } = change;
  const { kind, title, detail } = proofVerdict(change);
  const head = paragraphs(
    '## Proof',
    `${verdictMarks[kind]} **${title}.** ${literal(detail)}`,
    concernsList(change, Math.min(CONCERNS_LIMIT, Math.floor(limit / 4))),
    proof.checks.length > 0 && checksTable(proof),
    proofRemarks(proof)
      .slice(0, MAX_REMARKS)
      .map((remark) => `- ${literal(remark)}`)
      .join('\n'),
  );
  const foot =
    proof.status !== 'none' &&
    `Pullwright ran the checks on commit ${commit}, in a clean sandbox. That says nothing of later commits.`;
  for (let outputLimit = OUTPUT_LIMIT; outputLimit >= MIN_USEFUL_OUTPUT; outputLimit >>= 1) {
    const tests = testGroups(proof).map(({ label, names }) =>
      folded(`${label} (${names.length})`, nameList(names, outputLimit)),
    );
    const section = paragraphs(head, ...tests, outputs(proof.checks, outputLimit), foot);
    if (section.length <= limit) return section;
  }
  return cutLines(paragraphs(head, foot), limit);
}

function checksTable(proof: Proof): string {
  const rows = proof.checks.map((check) => [
    code(check.command, 120).replaceAll('|', '\\|'),
    runText(check.base),
    `${checkMarks[checkTone(check, proof)]} ${changeRunText(check)}`,
  ]);
  return [['Check', 'Base', 'This change'], ['---', '---', '---'], ...rows]
    .map((row) => `| ${row.join(' | ')} |`)
    .join('\n');
}

const folded = (summary: string, body: string) =>
  paragraphs(`<details><summary>${summary}</summary>`, body, '</details>');

function nameList(names: string[], room: number): string {
  const shown = names.slice(0, Math.min(MAX_NAMES, Math.ceil(room / 100)));
  const more = names.length > shown.length ? [`and ${names.length - shown.length} more`] : [];
  return [...shown.map((name) => code(name)), ...more].map((line) => `- ${line}`).join('\n');
}

function outputs(checks: ProvedCheck[], limit: number): string | false {
  const texts = checks.flatMap(({ command, output }) => {
    const plain = stripVTControlCharacters(output);
    return plain.trim() === '' ? [] : paragraphs(code(command), fencedEnd(plain, limit));
  });
  return texts.length > 0 && folded('End of the output', paragraphs(...texts));
}
