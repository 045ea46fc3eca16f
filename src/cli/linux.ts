import { PullwrightError } from '../model/index.js';

export function requireLinux(): void {
  if (process.platform === 'linux') return;
  throw new PullwrightError(
    'invalid_config',
    'This command needs Linux or WSL2; run it there, and call that service from here with PROPR_API_URL.',
  );
}

export function loadService() {
  requireLinux();
  return import('../service/index.js');
}
