import { setFlagsFromString } from 'node:v8';
import { PullwrightError } from '../../contract/index.js';

export function requireLinux(): void {
  if (process.platform === 'linux') return;
  throw new PullwrightError(
    'invalid_config',
    'This command needs Linux or WSL2; run it there, and call that service from here with PROPR_API_URL.',
  );
}

export function loadService() {
  requireLinux();
  // V8 otherwise lets the heap grow fourfold between collections, which an agent's flood of output fills with garbage.
  setFlagsFromString('--heap-growing-percent=30');
  return import('../service/index.js');
}
