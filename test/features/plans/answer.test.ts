import fc from 'fast-check';
import { expect, test } from 'vitest';
import { draftSchema, inDependencyOrder } from '../../../src/contract/index.js';
import { readAnswer } from '../../../src/features/plans/answer.js';

const issue = (key: string, dependsOn: string[] = []) => ({
  key,
  title: key,
  body: 'Use ```js fences``` and {braces}.\n```\ncode\n```',
  acceptanceCriteria: ['It works'],
  dependsOn,
});
const answer = { reply: 'Here.', issues: [issue('a'), issue('b', ['a'])] };
const pretty = JSON.stringify(answer, null, 2);

test.each([
  ['bare', JSON.stringify(answer)],
  ['after a sentence on its line', `The plan: ${JSON.stringify(answer)}`],
  ['after prose with braces', `I read {config}.\n\n${pretty}`],
  ['fenced, between prose', `See {this}:\n\`\`\`json\n${pretty}\n\`\`\`\nThat is {all}.`],
  ['fenced, with CRLF', `Here:\n\`\`\`JSON\n${pretty}\n\`\`\`\n`.replaceAll('\n', '\r\n')],
  ['after a fenced sample', `\`\`\`js\n{ a: 1 }\n\`\`\`\nSo:\n\`\`\`json\n${pretty}\n\`\`\``],
])('an answer is read: %s', (_, text) => {
  expect(readAnswer(text, false)).toEqual({ answer });
});

test.each([
  ['I could not decide.', 'no JSON object'],
  [pretty.slice(0, -20), 'not valid JSON'],
  [{ reply: 'Only words.' }, 'no "issues"'],
  [{ issues: [] }, 'at least one issue'],
  [{ issues: [issue('a'), issue('a')] }, 'two issues have the key "a"'],
  [{ issues: [issue('a', ['z'])] }, 'depends on "z"'],
  [{ issues: [issue('a', ['b']), issue('b', ['a'])] }, 'circle'],
  [{ issues: [{ ...issue('a'), acceptanceCriteria: [] }] }, 'issues.0.acceptanceCriteria'],
  [{ issues: [{ ...issue('a'), dependsOn: undefined, depends_on: ['b'] }] }, 'issues.0.dependsOn: list the keys'],
  [{ issues: Array.from({ length: 5000 }, (_, index) => issue(`k${index}`)) }, 'at most 30 issues'],
])('a malformed answer is named: %#', (given, problem) => {
  const text = typeof given === 'string' ? given : JSON.stringify(given);
  expect(readAnswer(text, false)).toEqual({ problem: expect.stringContaining(problem) });
});

test('a draft is accepted exactly when its issues can be put after all that they need', () => {
  const graphs = fc.array(fc.uniqueArray(fc.nat(5), { maxLength: 2 }), { minLength: 6, maxLength: 6 });
  fc.assert(
    fc.property(graphs, fc.boolean(), (edges, acyclic) => {
      const needs = edges.map((list, index) => list.filter((other) => !acyclic || other > index));
      const reaches = (from: number, to: number, depth: number) =>
        depth > 0 && needs[from].some((next) => next === to || reaches(next, to, depth - 1));
      const issues = needs.map((list, index) => issue(String(index), list.map(String)));
      const accepted = draftSchema.safeParse(issues).success;
      expect(accepted).toBe(!needs.some((_, index) => reaches(index, index, 6)));
      const keys = inDependencyOrder(issues).map(({ key }) => Number(key));
      for (const [place, key] of keys.entries())
        expect(keys.slice(0, place)).toEqual(expect.arrayContaining(needs[key]));
    }),
  );
});
