import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseEnvFile } from '../../../src/engine/runs/session-env.js';
import { workbench } from './workbench.js';

const tool = (folder: string, name: string) =>
  `mkdir -p ${folder}; printf '#!/bin/sh\\necho ${name} in ${folder}\\n' > ${folder}/${name}; chmod +x ${folder}/${name}`;

test('the agent and the checks get what setup added, also from a kept setup', async (context) => {
  const after_create = [
    ...[tool('~/.local/bin', 'local-tool'), tool('first', 'twice'), tool('second', 'twice')],
    'echo first >> $PROPR_PATH; echo $PWD/second >> $PROPR_PATH',
    'printf "ADDED=$PLAIN too\\nLINES_OF<<END\\na\\nb\\nEND\\nREPLACED=new\\n" >> $PROPR_ENV',
  ].join('\n');
  const show = 'local-tool; twice; echo "$PLAIN|$ADDED|$LINES_OF|$REPLACED|$LATE"';
  const hooks = { after_create, before_run: 'echo "LATE=$(twice)" >> $PROPR_ENV' };
  const workflow = { env: { PLAIN: '$(plain)', REPLACED: 'old' }, hooks, validation: [show] };
  const bench = await workbench(context, { workflow });
  const expected =
    'local-tool in /home/node/.local/bin\ntwice in second\n$(plain)|$(plain) too|a\nb|new|twice in second';

  expect((await bench.command(show)).summary).toBe(expected);
  const [later, checks] = [await bench.command(show), await bench.checks({ pristine: false })];
  for (const run of [later, checks]) expect(run.recorded('setup.reused')).toHaveLength(1);
  expect(later.summary).toBe(expected);
  expect(checks.results[0].output.trim()).toBe(expected);
});

test("setup cannot replace the sandbox's own variables, and is told of what was passed over", async (context) => {
  const before_run = 'printf "HOME=/tmp\\nno value\\nOPENAI_BASE_URL=http://127.0.0.1:1\\nGOOD=1\\n" >> $PROPR_ENV';
  const bench = await workbench(context, { workflow: { hooks: { before_run } } });
  const run = await bench.command('echo "$HOME|$OPENAI_BASE_URL|$GOOD"');

  expect(run.summary).toBe('/home/node||1');
  expect(await run.logText()).toContain('Line 2 of $PROPR_ENV is not NAME=value');
  expect(await run.logText()).toContain('The sandbox keeps its own HOME.');
});

test('$PROPR_ENV gives back any values, with either line ending, a byte order mark and blank lines', () => {
  const value = fc.array(fc.string({ unit: 'grapheme' }), { minLength: 1, maxLength: 3 });
  const variables = fc.dictionary(fc.stringMatching(/^[A-Z][A-Z_\d]{0,8}$/), value);
  const property = fc.property(
    variables,
    fc.constantFrom('\n', '\r\n'),
    fc.constantFrom('', '\ufeff'),
    (all, end, mark) => {
      const entries = Object.entries(all);
      const lines = entries.flatMap(([name, parts]) =>
        parts.length === 1
          ? [`${name}=${parts[0]}`, '']
          : [`${name}<<END_OF_VALUE`, ...parts, 'END_OF_VALUE', '# note'],
      );
      expect(parseEnvFile(mark + lines.join(end))).toEqual({
        variables: Object.fromEntries(entries.map(([name, parts]) => [name, parts.join('\n')])),
        badLines: [],
      });
    },
  );
  fc.assert(property, { seed: 1 });
});
