import { describe } from 'vitest';
import { ENGINE_GROUP } from '../../../scripts/setup/docker-engine.mjs';
import { contractTests } from './contract.js';
import { canRunAs, isRoot } from './support.js';

const USER = ENGINE_GROUP;

describe.runIf(!isRoot() || canRunAs(USER))('with the service as an ordinary user', () => {
  // Each test file has a process of its own.
  contractTests(() => {
    if (!isRoot()) return;
    process.setgroups([]);
    process.setgid(USER);
    process.setuid(USER);
  });
});
