import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { createSandboxes } from '../../../src/adapters/sandboxes/index.js';
import { startDriven } from '../../../src/engine/runs/agent-process.js';
import { Environment } from '../../../src/platform/config/index.js';
import { silentLogger as logger } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

test('a driver can answer what its agent asks, and end the input later', async () => {
  const environment = new Environment({ PATH: '/usr/bin:/bin', HOME: tempDir(), PROPR_DATA_DIR: tempDir() });
  const spec = {
    runId: randomUUID(),
    workspace: tempDir(),
    home: tempDir(),
    mounts: [],
    programs: [],
    ports: [],
    leaseMs: 120_000,
  };
  const sandbox = await createSandboxes({ environment, logger }).get().start(spec);
  onTestFinished(() => sandbox.close());
  let input;
  const driver = {
    start(given) {
      input = given;
      input.write('first\n');
    },
  };
  const argv = ['sh', '-c', 'read one; echo "asks $one"; read two; echo "got $two"; cat; echo ended'];
  const process = startDriven(sandbox, { command: { argv, env: {} }, driver });

  const lines = [];
  for await (const line of createInterface({ input: process.stdout })) {
    lines.push(line);
    if (line.startsWith('asks')) input.write('second\n');
    if (line.startsWith('got')) input.end();
  }
  expect(lines).toEqual(['asks first', 'got second', 'ended']);
});
