import { isAbsolute, join } from 'node:path';
import { PullwrightError } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';

/** The portable form, which stands for this folder of any data directory. */
const MANAGED_PREFIX = '~/.propr/agent-credentials/';

export const managedDir = (environment: Environment, path: string) =>
  join(environment.dataDir, 'agent-credentials', path);

export function checkConfigPath(configPath: string, id: string): void {
  const ownFolder = `${MANAGED_PREFIX}${id}`;
  const isManaged = `${configPath}/`.startsWith(`${ownFolder}/`) && !configPath.split('/').includes('..');
  if (!configPath.includes('\0') && (isManaged || isAbsolute(configPath))) return;
  throw new PullwrightError(
    'invalid_input',
    `The credential path "${configPath}" is not absolute, and ~ and $HOME are not expanded; give the full path, or leave it out for a managed login.`,
  );
}

export function resolveConfigPath(environment: Environment, configPath: string): string {
  return configPath.startsWith(MANAGED_PREFIX)
    ? managedDir(environment, configPath.slice(MANAGED_PREFIX.length))
    : configPath;
}
