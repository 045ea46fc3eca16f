import { spawnSync } from 'node:child_process';
import { beforeAll, describe } from 'vitest';
import { packagePath } from '../../../src/platform/config/index.js';
import { trapTests } from './traps.js';

const NOBODY = 65534;
const isRoot = process.getuid() === 0;
/** Not so when Node or this checkout lies in root's home. */
const nobodyCanRun = () =>
  spawnSync(process.execPath, ['--check', packagePath('dist/adapters/sandboxes/launcher/main.cjs')], {
    uid: NOBODY,
    gid: NOBODY,
    env: {},
  }).status === 0;

describe.runIf(!isRoot || nobodyCanRun())('with the service as an ordinary user', () => {
  // Each test file has a process of its own.
  beforeAll(() => {
    if (!isRoot) return;
    process.setgroups([]);
    process.setgid(NOBODY);
    process.setuid(NOBODY);
  });
  trapTests();
});
