import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseVariables } from '../../web/src/subjects/agents/variables.js';
import { toBlocks } from '../../web/src/subjects/tasks/log/blocks.js';

const entry = (kind, text, tool?) => ({ at: '', kind, text, tool });

test('a log keeps all its text, in order, when it is joined into blocks', () => {
  const entries = fc.array(
    fc
      .tuple(fc.constantFrom('text', 'output', 'tool_start', 'tool_end'), fc.string(), fc.constantFrom('Bash', 'Read'))
      .map((fields) => entry(...fields)),
  );
  const textOf = (parts) => parts.map(({ text }) => text).join('\n');
  fc.assert(
    fc.property(entries, (log) => {
      const shown = toBlocks(log).flatMap((block) => (block.result ? [block, block.result] : [block]));
      expect(textOf(shown)).toBe(textOf(log));
    }),
  );
});

test('a result goes to its call, but is not guessed among parallel calls', () => {
  const [call, result] = [(text) => entry('tool_start', text, 'Bash'), (text) => entry('tool_end', text, 'Bash')];
  const blocks = toBlocks([call('a'), result('A'), call('b'), call('c'), result('B'), result('C')]);
  expect(blocks.map((block) => block.text + (block.result?.text ?? ''))).toEqual(['aA', 'b', 'c', 'B', 'C']);
});

test("a terminal's colours are left out", () => {
  expect(toBlocks([entry('output', '\x1b[32mpassed\x1b[0m')])[0].text).toBe('passed');
});

test('variables are read as they are pasted, and a wrong line is named without its text', () => {
  expect(parseVariables('\uFEFFA=1\r\n\r\n B = x=y#z \r\n')).toEqual({ A: '1', B: 'x=y#z' });
  expect(() => parseVariables('A=1\nsk-pasted-alone')).toThrow(
    /^Line 2 of the variables is not NAME=value; correct or remove it\.$/,
  );
  expect(() => parseVariables('A=1\nA=2')).toThrow('repeats A');
});
