import type { Environment } from './environment.js';
import { variable } from './variables.js';

export const publicUrlVariables = {
  PROPR_PUBLIC_URL: variable.url(
    'The address at which people reach the service: used in links and OAuth callbacks, and an allowed `Host`.',
  ),
};

/** Without a slash at its end. */
export function publicUrlOf(environment: Environment): string | undefined {
  return environment.read(publicUrlVariables).PROPR_PUBLIC_URL?.replace(/\/+$/, '');
}
