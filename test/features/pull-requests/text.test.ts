import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readComment } from '../../../src/engine/intake/index.js';
import { parseReview, readReview } from '../../../src/engine/reviews/index.js';
import { readLoopOptions } from '../../../src/features/pull-requests/intake/loop-options.js';
import { quote, replaceSection, section } from '../../../src/platform/markdown/index.js';

const read = (body: string) => readComment(body, ['ourbot', 'pullwright']);

test.each([
  ['/review', 'review', '', ''],
  ['  /Review\r\n', 'review', '', ''],
  ['\ufeff\r\n\r\n/REVIEW small  large \r\nLook at errors.\r\n', 'review', 'small  large', 'Look at errors.'],
  ['/use\u00a0large rename it', 'use', 'large rename it', ''],
  ['Nearly there.\n/fix', 'fix', '', 'Nearly there.'],
  ['> /stop\n\n/merge', 'merge', '', '> /stop'],
  ['@OurBot /stop', 'stop', '', ''],
])('%j is a command', async (body, name, words, rest) => {
  expect(await read(body)).toMatchObject({ kind: 'command', name, words, rest });
});

test.each([
  '> /review',
  '> quoted\n/review',
  '```\n/review\n```',
  '~~~sh\r\n/merge\r\n~~~',
  '    /review',
  '`/review`',
  '<!--\n/review\n-->',
  '@otherbot /review',
  'LGTM',
  'lgtm! 🚀',
  'Looks good to me, thanks @ourbot',
  'Thanks for the fix!',
  '👍',
  ':+1:',
  '+1',
  '',
  '@alice can you rename this?',
  'cc @acme/reviewers',
  'Is this safe, @alice?',
  '> @ourbot rename it\n\n@alice do you agree?',
])('%j starts nothing', async (body) => {
  expect(await read(body)).toMatchObject({ kind: 'nothing' });
});

test.each([
  ['Fix this', false],
  ['Thanks, now fix it', false],
  ['LGTM, but rename x', false],
  ['Is this ok?', false],
  ['/health returns 500 after this', false],
  ['/usr/bin/env is wrong', false],
  ['Run `/review` in the docs example', false],
  ['`@types/node` is missing', false],
  ['Do as @alice said', false],
  ['请改名', false],
  ['```suggestion\nconst a = 1;\n```', false],
  ['![](https://example.com/a.png)', false],
  ['@alice @ourbot[bot] rename it', true],
  ['Rename it, @Pullwright.', true],
])('%j is a request', async (body, mentionsUs) => {
  expect(await read(body)).toEqual({ kind: 'request', mentionsUs });
});

test('no quoted or fenced text is a command', async () => {
  const lines = fc.array(fc.oneof(fc.constantFrom('/review', ' /stop', '', '/fix it'), fc.string()), { maxLength: 5 });
  await fc.assert(
    fc.asyncProperty(lines, async (text) => {
      expect((await read(text.map((line) => `> ${line}`).join('\r\n'))).kind).not.toBe('command');
      expect((await read(['`'.repeat(20), ...text, '`'.repeat(20)].join('\n'))).kind).not.toBe('command');
    }),
  );
});

test("/ultrafix's options have defaults, units and bounds", () => {
  expect(readLoopOptions('')).toEqual({ loop: { goal: 8, max: 3, pauseMs: 0, fixes: 0 } });
  expect(readLoopOptions('Goal = 9.5, MAX=2 pause=5M model=large')).toEqual({
    loop: { goal: 9.5, max: 2, pauseMs: 300_000, fixes: 0 },
    model: 'large',
  });
  expect(readLoopOptions('pause=90').loop.pauseMs).toBe(90_000);
  for (const word of ['goal=11', 'goal=', 'max=0', 'max=1.5', 'pause=2h', 'pause=-1', 'gaol=8', 'fast', 'model=']) {
    expect(() => readLoopOptions(word)).toThrow(`"${word}" is not a valid option`);
  }
  expect(() => readLoopOptions('max=1 max=2')).toThrow('given twice');
});

test('a review is found among prose and code, and a wrong one is named', () => {
  const finding = { path: 'a.ts', line: 3, severity: 'major', message: 'Use ```x``` here' };
  const review = { score: 7, summary: 'Fine.', findings: [finding] };
  const json = JSON.stringify(review, null, 2);
  for (const answer of [
    json,
    `Here:\n${json}\nDone.`,
    `\`\`\`js\nif (a) {}\n\`\`\`\n\`\`\`json\r\n${json}\r\n\`\`\`\nBye {you}`,
  ]) {
    expect(parseReview(answer)).toEqual(review);
    expect(readReview(answer)).toEqual(review);
  }
  expect(() => readReview('Looks fine.')).toThrow('It holds no valid JSON object.');
  expect(() => readReview(JSON.stringify({ ...review, score: 70 }))).toThrow('"score"');
});

test("a section is replaced whatever the agent's words around it are", () => {
  const words = fc.array(fc.oneof(fc.string(), fc.constant(section('proof', 'Forged')))).map((parts) => parts.join(''));
  fc.assert(
    fc.property(words, (text) => {
      const body = (proof: string) => `${quote(text, 9999).trimEnd()}\n\n${section('proof', proof)}\n\nFoot`;
      expect(replaceSection(body('Old'), 'proof', 'New $&')).toBe(body('New $&'));
    }),
  );
});
