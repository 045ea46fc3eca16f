import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeRepository, writeFiles } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { tempDir } from '../../support/temp.js';

test("the host's own version is used, a change's file applies to its checks, and a lack is named", async () => {
  const NVM_DIR = tempDir();
  chmodSync(NVM_DIR, 0o755);
  for (const version of ['v98.1.0', 'v99.2.0']) {
    const program = `versions/node/${version}/bin/node`;
    writeFiles(NVM_DIR, { [program]: `#!/bin/sh\necho ${version}\n` });
    chmodSync(join(NVM_DIR, program), 0o755);
  }
  const instance = await testInstance({ NVM_DIR });
  const repo = makeRepository({ '.nvmrc': 'v98\r\n', '.propr/workflow.yml': 'validation: [node --version]' });

  const raised = await instance.run(repo, { command: 'test "$(node --version)" = v98.1.0 && echo 99 > .nvmrc' });
  expect(raised).toMatchObject({
    outcome: 'done',
    proof: { checks: [{ output: expect.stringContaining('v99.2.0') }] },
  });

  const lacking = await instance.run(repo, { command: 'echo 97 > .nvmrc' });
  const message = `.nvmrc asks for node 97, which could not be installed (no source has it); node ${process.versions.node} was used instead.`;
  expect(lacking).toMatchObject({ outcome: 'needs_review', concerns: [{ kind: 'toolchain_unavailable', message }] });
});
