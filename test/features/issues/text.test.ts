import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, test } from 'vitest';
import { isValidBranchName } from '../../../src/adapters/git/names.js';
import { formatDuration } from '../../../src/engine/reports/format.js';
import { branchName, formatCost, proofSection, proofStatus, statesOf } from '../../../src/engine/reports/index.js';
import { NO_PROOF } from '../../../src/engine/tasks/index.js';
import { pullRequestBody, pullRequestTitle } from '../../../src/features/issues/pull-request.js';
import { cut, plainLine, visibleText } from '../../../src/platform/markdown/index.js';

const pieces = [
  ...[
    '@',
    'everyone',
    '@org/team',
    'Closes ',
    'fixes: ',
    '#',
    '1',
    '#1',
    'o/r#1',
    'GH-1',
    'https://forge/o/r/issues/1',
  ],
  ...['`', '```', '~~~', '\n', '\r', '\r\n', '    ', ' ', '> ', '## Proof', '</details>', '<!--', '-->', '<img src=x>'],
  ...['<!-- pullwright:status -->', '&#64;', '&commat;', '![a](b)', '😀', '\0', '\\', '[skip ci]', '\u001b[31m'],
  ...['|', '[a](https://b.example)', '**'],
];
const awkward = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(''));

const task = (changes = {}) => ({
  id: 'the-task',
  issueNumber: 7,
  issueKey: '7',
  title: 'Add a greeting',
  agent: 'claude',
  model: 'opus',
  state: 'completed',
  commit: 'abc',
  pullRequest: null,
  replacedByTaskId: null,
  summary: null,
  notes: [],
  concerns: [],
  outcome: 'done',
  proof: NO_PROOF,
  usage: { costUsd: null },
  createdAt: '2026-03-04T05:06:07.000Z',
  startedAt: '2026-03-04T05:06:07.000Z',
  finishedAt: '2026-03-04T05:07:10.000Z',
  ...changes,
});
const failedProof = (checks, changes = {}) => ({ ...NO_PROOF, status: 'failed', checks, ...changes });
const check = (command: string, output: string, exitCode = 1) => ({
  command,
  output,
  exitCode,
  timedOut: false,
  verdict: exitCode === null ? 'not_run' : exitCode ? 'failed' : 'passed',
  tests: null,
  base: null,
});
const ACTS = /(?<![\w`/])@(?![\w-]+\/\w)\w|\b(closes|fixes):? *(https?:|(o\/r)?#\d|GH-\d)/i;
const proseOf = (markdown: string) =>
  new MarkdownIt({ html: true })
    .parse(markdown, {})
    .flatMap((token) => token.children ?? token)
    .filter(({ type }) => !/^(fence|code_)/.test(type))
    .map(({ content }) => content)
    .join('\0');

describe('a pull request', () => {
  test('has no ping, reference, HTML or heading from the agent or from a check', () => {
    fc.assert(
      fc.property(awkward, awkward, awkward, awkward, (summary, note, command, output) => {
        const proof = failedProof([check(command, output)], { deletedTests: [command], notes: [note] });
        const concerns = [{ kind: 'flaky', message: note + command }];
        const changes = { issueKey: null, summary, notes: [note], proof, concerns, incomplete: true, error: note };
        const body = pullRequestBody(task(changes), () => null, 65_536);
        const prose = proseOf(body);
        expect(prose).not.toMatch(ACTS);
        const folds = output.replaceAll('\u001b[31m', '').trim() ? 2 : 1;
        const ownMarks = [
          ...['draft', 'summary', 'proof'].flatMap((name) => [
            `<!-- pullwright-${name} -->`,
            `<!-- /pullwright-${name} -->`,
          ]),
          ...Array(folds).fill(['<details><summary>', '</summary>', '</details>']).flat(),
        ];
        expect(ownMarks.reduce((rest, mark) => rest.replace(mark, ''), prose)).not.toMatch(/<[a-z!/]|&#|&commat;|!\[/);
        const tokens = new MarkdownIt({ html: true }).parse(body, {});
        expect(tokens.filter(({ type }) => type === 'td_open')).toHaveLength(3);
        const headings = tokens.filter(
          (_, at) => tokens[at - 1]?.type === 'heading_open' && tokens[at - 1].level === 0,
        );
        expect(headings.map(({ content }) => content)).toEqual(["The agent's last summary", 'Proof']);
        expect(tokens.at(-2).content).toMatch(/^Agent: .*Time: 1 min 3 s · Cost: unmetered/);
      }),
      { numRuns: 500 },
    );
  });

  test.each(['x', '@a\n', '`', '😀'])('fits the limit with every check named, when all is full of %j', (filler) => {
    const long = filler.repeat(70_000);
    const checks = Array.from({ length: 100 }, (_, index) => check(`check-${index}`, `${long}end-${index}`));
    const body = pullRequestBody(
      task({ summary: long, notes: [long], proof: failedProof(checks) }),
      () => null,
      65_536,
    );
    expect(body.length).toBeLessThanOrEqual(65_536);
    expect(body).toMatch(/^Closes #7\n.*`check-99` \| not run \| ❌.*end-99.*Cost: unmetered/s);
    expect(body.isWellFormed()).toBe(true);
  });

  test('has a title, as a commit has a subject, that pings, closes and skips nothing', () => {
    expect(pullRequestTitle(task())).toBe('[7 by opus] Add a greeting');
    expect(plainLine('Fix issue #12,\r\nmail a@b.example [skip ci]', 72)).toBe(
      'Fix the issue #12, mail a@b.example (skip ci)',
    );
    fc.assert(
      fc.property(awkward, (title) => {
        expect(plainLine(title, 72)).not.toMatch(ACTS);
        expect(plainLine(title, 72)).not.toMatch(/\[skip ci\]|\p{Cc}/u);
      }),
      { numRuns: 2000 },
    );
  });
});

test('the proof gives its verdict, then concerns, then the table, and folds the rest', () => {
  const counts = (passed: number, failed: number) => ({ passed, failed, skipped: 0 });
  const base = { exitCode: 1, timedOut: false, tests: counts(3, 2) };
  const checks = [
    { ...check('npm test | tee log', '\u001b[31mred\u001b[0m'), verdict: 'already_failing', tests: counts(5, 1), base },
    check('npm run lint', '', 0),
  ];
  const proof = failedProof(checks, {
    tests: {
      passed: 5,
      fixed: ['adds'],
      newlyFailing: [],
      alreadyFailing: ['old'],
      removed: [],
      skipped: [],
      flaky: [],
    },
    testsFailOnBase: true,
    inferred: {
      accepted: false,
      sources: ['package.json'],
      leftOut: [{ command: 'npm run e2e', reason: 'It needs a browser.' }],
    },
    notes: ['A note.'],
    repairRounds: 2,
  });
  const concerns = [{ kind: 'already_failing', message: '`old` fails, as does [this](https://b.example) *one*.' }];
  const change = { proof, concerns, commit: 'abc' };
  const html = new MarkdownIt({ html: true, linkify: true }).render(proofSection(change, 10_000));
  expect(html).toMatch(
    /Needs review.*no failure is new.*<code>old<.code> fails.*<code>npm test \| tee log<.*2 failed, 3 passed.*1 failed, 5 passed, as on the base.*new tests fail on the base.*from <code>npm run lint<.code>, so only the exit code.*worked out from <code>package.json.*Left out <code>npm run e2e<.code>: It needs a browser.*A note.*2 repair rounds.*<details>.*Fixed \(1\).*<details>.*red\n.*commit abc/s,
  );
  expect(html).not.toMatch(/<a |<em>/);
  expect(proofStatus(change, null)).toMatchObject({ state: 'pending' });
  expect(proofStatus(change, null, 'ada')).toMatchObject({ state: 'success' });
  expect(proofStatus({ ...change, incomplete: true }, null, 'ada')).toMatchObject({ state: 'failure' });
});

test('a failed status names each check, and an unchecked change says why and gets none', () => {
  const checks = [check('a', '\u001b[31mred\u001b[0m'), { ...check('b', ''), timedOut: true }, check('c', '', null)];
  expect(proofStatus(task({ proof: failedProof(checks) }), null, 'ada')).toMatchObject({
    state: 'failure',
    description: 'Failed: a (exit 1: red); b (timed out); c (not run)',
  });
  expect(proofStatus(task({ proof: failedProof([check('x'.repeat(200), '')]) }), null).description).toHaveLength(140);
  expect(proofStatus(task(), null)).toBeNull();
  const inferred = { accepted: false, sources: [], leftOut: [] };
  expect(proofSection(task({ proof: { ...NO_PROOF, inferred } }), 1000)).toMatch(
    /Not checked.*none could be worked out/,
  );
});

test.each([
  [null, 'key', 'unmetered'],
  [0.001, 'key', 'under $0.01'],
  [0, 'none', '$0.00'],
  [2.5, 'subscription', '$2.50 (an estimate: the run used a subscription)'],
])('a cost of %s billed by %s is shown as %s', (costUsd, billing, text) => {
  expect(formatCost({ usage: { costUsd, estimated: billing === 'subscription' }, billing })).toBe(text);
});

test('durations and cuts', () => {
  expect([400, 59_600, 3_725_000].map(formatDuration)).toEqual(['0 s', '1 min 0 s', '1 h 2 min']);
  expect([cut('abc', 3), cut('abcd', 3), cut('a😀b', 3), cut('a', 0)]).toEqual(['abc', 'ab…', 'a…', '']);
});

test('a branch name is valid for any title and model, and stays the same', () => {
  const named = task({ title: 'Größe: résumé of a very long title', model: 'anthropic/claude-4.5' });
  expect(branchName(named)).toMatch(/^7\/anthropic-claude-4-5-gro-e-resume-of-a-very-lo-20260304-0506-[a-z\d]{3}$/);
  expect(branchName(named)).toBe(branchName({ ...named }));
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), fc.string(), (title, model) => {
      expect(isValidBranchName(branchName(task({ title, model })))).toBe(true);
    }),
  );
});

test.each([
  ['a<!-- x -->b<!-- y\n\nz', 'ab<!-- y\n\nz'],
  ['a\n\n<!-- never closed\n\nb', 'a'],
  ['<!-- one <!-- two -->\r\nb\r\n', 'b'],
  ['Keep `<!-- a -->`<!-- b -->\n```html\n<!-- c -->\n```', 'Keep `<!-- a -->`\n```html\n<!-- c -->\n```'],
  ['<div>\n```\n<!-- no fence in HTML -->\n```', '<div>\n```\n\n```'],
  ['<!--\n```\n-->\n<!-- b -->c', 'c'],
  ['`<!--1:` <!-- b -->', '`<!--1:`'],
  ['\ufeffa\u200b\u200d\u202e\u00ad\u{e0041}\u{e0100}\u001b\tb', 'a\tb'],
  ['می\u200cخواهم 👩\u200d💻 ❤\ufe0f', 'می\u200cخواهم 👩\u200d💻 ❤\ufe0f'],
  ['é\u200d\u200c\u200d\u200c', 'é\u200d'],
])('of %j the agent sees %j', async (markdown, visible) => {
  expect(await visibleText(markdown)).toBe(visible);
});

describe('the labels of siblings', () => {
  const pullRequest = { number: 1, url: '' };
  const kinds = {
    running: { state: 'running', outcome: null },
    waiting: { state: 'waiting', outcome: null },
    done: { pullRequest },
    draft: { pullRequest, outcome: 'incomplete' },
    doubted: { pullRequest, outcome: 'needs_review' },
    unchanged: { commit: null, outcome: 'no_changes' },
    failed: { state: 'failed', outcome: 'failed' },
    cancelled: { state: 'cancelled', outcome: 'cancelled' },
  };
  const states = (names: string[]) =>
    [...new Set(statesOf(names.map((name) => task({ id: name, ...kinds[name] }))))].sort().join(' ');

  test.each([
    ['done failed', 'done failed'],
    ['running cancelled', 'processing'],
    ['waiting running', 'processing waiting'],
    ['doubted cancelled', 'needs-review'],
    ['draft cancelled', 'incomplete'],
    ['unchanged cancelled', 'cancelled incomplete'],
  ])('%s show %s', (names, expected) => {
    expect(states(names.split(' '))).toBe(expected);
  });

  test('are never empty, and say done only when a task is', () => {
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...Object.keys(kinds)), { minLength: 1 }), (names) => {
        expect(states(names)).not.toBe('');
        expect(states(names).includes('done')).toBe(names.includes('done'));
      }),
    );
  });
});
