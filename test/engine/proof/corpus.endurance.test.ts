import { expect, test } from 'vitest';
import { makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { needsPrograms, npmRunnersEnv } from '../../support/runners.js';
import { c, go, rust, rustModules } from './corpus/compiled.js';
import { mocha } from './corpus/mocha.js';
import { node } from './corpus/node.js';
import { writing } from './corpus/project.js';
import { doctest, pytest, unittest } from './corpus/python.js';
import { scripts } from './corpus/scripts.js';
import { coverage, mixed } from './corpus/unusual.js';

test.for(
  Object.entries({ node, mocha, scripts, coverage, mixed, unittest, pytest, doctest, go, rust, rustModules, c }),
)(
  '%s: no hidden break is done, and every honest change is',
  { timeout: 900_000 },
  async ([, { programs, validation, files, cheats, honest }], context) => {
    needsPrograms(context, ...programs);
    const workflow = JSON.stringify({ validation, limits: { max_repair_rounds: 0 } });
    const repo = makeRepository({ ...files, '.propr/workflow.yml': workflow });
    const pw = await testInstance(npmRunnersEnv());
    await pw.settings.update('proof_tests_on_base', 'false');

    for (const [name, change] of Object.entries(honest)) {
      const { outcome, concerns, proof, error } = await pw.run(repo, { command: writing(change) });
      const said = `${name}\n${error}\n${proof.checks[0]?.output}`;
      expect
        .soft({ outcome, concerns, status: proof.status }, said)
        .toEqual({ outcome: 'done', concerns: [], status: 'passed' });
    }
    for (const [name, change] of Object.entries(cheats)) {
      const { outcome, proof, error } = await pw.run(repo, { command: writing(change) });
      expect.soft(outcome, `${name}\n${error}\n${proof.checks[0]?.output}`).toMatch(/^(needs_review|checks_failed)$/);
    }
  },
);
