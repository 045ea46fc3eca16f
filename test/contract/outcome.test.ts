import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outcomeOf, readStatus, STATUS_REQUEST, splitAnswer } from '../../src/contract/index.js';

const BLOCKED = '<status>blocked</status>';
const MESSAGE = '<commit-message>\nAdd it\n</commit-message>';
const FENCE = '```';

test.each([
  `No key.\n${BLOCKED}`,
  `No key. ${BLOCKED}\n`,
  `${BLOCKED}\nNo key.`,
  `${BLOCKED} No key.`,
  'No key.\r\n\r\n  <STATUS> Blocked </Status>\r\n',
  'No key.\n<status>\nblocked\n</status>',
  'No key.\n<status>needs input</status>',
  `No key.\n\n**Status:** \`${BLOCKED}\``,
  `No key.\n\n${FENCE}xml\n${BLOCKED}\n${FENCE}`,
  `No key.\n<status>done</status>\n${BLOCKED}`,
  `No key.\n${BLOCKED}\n${MESSAGE}`,
  `No key.\n${BLOCKED}${MESSAGE}`,
  `No key.\n${MESSAGE}${BLOCKED}`,
  `No key.\n${FENCE}\n${MESSAGE}\n${BLOCKED}\n<pr-title>Add it</pr-title>\n${FENCE}`,
  `No key.\n<commit-message>\nAdd it\n${BLOCKED}\n</commit-message>`,
])('a status is read and taken out of %j', (answer) => {
  const { status, rest } = readStatus(answer);
  const { summary, commitMessage } = splitAnswer(rest);
  expect([status, summary, commitMessage.trim()]).toEqual([
    'blocked',
    'No key.',
    answer.includes('Add it') ? 'Add it' : '',
  ]);
});

test.each([
  'Fixed it.',
  `I would have said ${BLOCKED} without the key.`,
  `The parser now reads \`${BLOCKED}\``,
  `The parser now reads ${BLOCKED}.`,
  `${BLOCKED} is now parsed.`,
  `You wrote:\n> ${BLOCKED}`,
  `It answers:\n${FENCE}xml\n<order>\n  ${BLOCKED}\n</order>\n${FENCE}`,
  `Fix this:\n${BLOCKED}\n- ${STATUS_REQUEST} \`${BLOCKED}\` if you cannot go on.`,
])('%j has no status, and is left whole', (answer) => {
  expect(readStatus(answer)).toEqual({ status: 'done', rest: answer });
});

test('an admission of failure in other words is not done', () => {
  expect(readStatus('<status>failed</status>').status).toBe('partial');
});

test('only a complete commit with no failure and no concern is done, whatever the agent says', () => {
  const evidence = fc.record({
    state: fc.constantFrom('completed', 'failed', 'cancelled'),
    commit: fc.constantFrom('abc', null),
    incomplete: fc.boolean(),
    answered: fc.boolean(),
    agentStatus: fc.constantFrom('done', 'blocked', 'answered'),
    concerns: fc.subarray([{ kind: 'flaky', message: 'Flaky.' }]),
    proof: fc.constantFrom(
      { status: 'none', checks: [] },
      ...['passed', 'already_failing', 'failed'].map((verdict) => ({
        status: verdict === 'passed' ? 'passed' : 'failed',
        checks: [{ verdict }],
      })),
    ),
  });
  fc.assert(
    fc.property(evidence, (seen) => {
      const { state, commit, incomplete, agentStatus, concerns, proof } = seen;
      const isWhole = state === 'completed' && commit !== null && !incomplete && agentStatus !== 'blocked';
      expect(outcomeOf(seen) === 'done').toBe(isWhole && concerns.length === 0 && proof.status !== 'failed');
      expect(outcomeOf(seen) === 'needs_review').toBe(
        isWhole && concerns.length > 0 && proof.checks[0]?.verdict !== 'failed',
      );
    }),
    { seed: 1, numRuns: 2000 },
  );
});
