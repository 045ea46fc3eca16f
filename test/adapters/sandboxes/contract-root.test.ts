import { describe } from 'vitest';
import { contractTests } from './contract.js';
import { isRoot } from './support.js';

describe.runIf(isRoot())('with the service as root', () => contractTests());
