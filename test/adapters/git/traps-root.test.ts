import { describe } from 'vitest';
import { trapTests } from './traps.js';

describe.runIf(process.getuid() === 0)('with the service as root', trapTests);
