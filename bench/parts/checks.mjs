import { join } from 'node:path';
import { cell, interleave, percentile, ratioTarget, spread, timed } from '../harness/figures.mjs';
import { installableProject } from '../harness/project.mjs';
import { startService, timeOf } from '../harness/service.mjs';
import { commitFiles, git } from '../repositories.mjs';

const CHECK = 'node_modules/.bin/vitest run --root suite';
const MIN_SUITE_MS = 10_000;
const TEST_FILES = 8;

const testFile = (name, body) => `import { expect, test } from 'vitest';
import { derive } from './derive.js';

test('${name}', () => {
  ${body}
});
`;

/** Tests that keep the processor busy for a fixed amount of work, so whatever runs beside them shows. */
const suite = (iterations) => [
  ['suite/vitest.config.js', 'export default { test: { testTimeout: 600_000 } };\n'],
  [
    'suite/derive.js',
    `import { pbkdf2Sync } from 'node:crypto';
export const derive = (bytes) => pbkdf2Sync('word', 'salt', ${iterations}, bytes, 'sha512');\n`,
  ],
  ...Array.from({ length: TEST_FILES }, (_, number) => [
    `suite/key-${number}.test.js`,
    testFile(`derives key ${number}`, 'expect(derive(64)).toHaveLength(64);'),
  ]),
];

const ADD = `echo 'export const added = true;' >> suite/derive.js
cat > suite/added.test.js <<'END'
${testFile('has a function', "expect(derive).toBeTypeOf('function');")}END`;
const EDIT = `${ADD}\nsed -i s/64/32/g suite/key-0.test.js`;

/** An installed checkout, with a suite that is just long enough on this machine. Gives what runs the checks there. */
async function prepareByHand(scope, { origin, install }) {
  const home = scope.folder();
  const cwd = join(home, 'checkout');
  const run = (command) => scope.run('bash', ['-c', command], { cwd, env: { HOME: home, CI: 'true' } });
  git(home, ['clone', '--quiet', origin, cwd]);
  await run(install);
  const check = () => timed(() => run(CHECK));
  for (let iterations = 1_000_000; ; ) {
    commitFiles(origin, suite(iterations), 'Size the suite');
    git(cwd, ['pull', '--quiet', '--ff-only']);
    const ms = await check();
    if (ms >= MIN_SUITE_MS * 1.02) return { check, ms };
    iterations = Math.ceil((iterations * MIN_SUITE_MS * 1.1) / ms);
  }
}

export async function checks(scope, { scaled }) {
  const project = await installableProject(scope, [CHECK]);
  const byHand = await prepareByHand(scope, project);
  // That run comes after the push, so it would only lengthen the benchmark.
  const service = await startService(scope, { env: { ...project.serviceEnv, PROOF_TESTS_ON_BASE: 'false' } });
  for (const [alias, edit] of Object.entries({ adds: ADD, edits: EDIT })) {
    await service.addAgent(`sleep ${(byHand.ms / 1000).toFixed(1)}\n${edit}\ndate +%s%3N`, alias);
  }
  await service.addAgent('true', 'idle');
  const repository = await service.addRepository(project.origin);

  let commits = 0;
  /** The base has moved, so no baseline is known and the task must run one too. */
  async function afterAgent(agent) {
    commitFiles(project.origin, [['src/moved.ts', `// ${++commits}\n`]], 'Move on');
    const task = await service.runTask(repository, 'Add a test', agent);
    await service.indexed(repository);
    const askedTheBase = task.events.some(({ type }) => type === 'proof.base_tests');
    if (task.proof.status !== 'passed' || askedTheBase !== (agent === 'edits')) {
      throw new Error(`A task was not checked as expected: ${JSON.stringify(task.proof)}`);
    }
    return timeOf(task, 'branch.pushed') - Number(task.summary);
  }
  await service.runTask(repository, 'Change nothing', 'idle');
  const firstInstalls = project.installs();
  const sides = { byHand: byHand.check, adds: () => afterAgent('adds'), edits: () => afterAgent('edits') };
  const samples = await interleave(sides, { rounds: scaled(3) });
  const installs = project.installs() - firstInstalls;

  const against = (figure, name, most) =>
    ratioTarget(figure, percentile(samples[name], 50), percentile(samples.byHand, 50), most, 'the checks by hand');
  const times = Object.fromEntries(Object.entries(samples).map(([name, values]) => [name, spread(values)]));
  return {
    figures: { ...times, firstInstalls, installs },
    targets: [
      against("Agent's end → branch pushed, a later task that adds a test file", 'adds', 1.2),
      against('The same, when it also edits an existing test', 'edits', 2.2),
      {
        figure: 'Installs in such tasks',
        target: '0',
        measured: String(installs),
        value: installs,
        met: installs === 0,
      },
    ],
    table: [
      ['What', 'Time', 'Installs'],
      ['the checks by hand', cell(times.byHand), ''],
      ["the repository's first task", '', firstInstalls],
      ["agent's end → pushed, a test file added", cell(times.adds), installs],
      ['the same, and a test edited', cell(times.edits), installs],
    ],
  };
}
