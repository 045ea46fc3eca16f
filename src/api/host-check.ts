import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { type Environment, variable } from '../config/index.js';
import { PullwrightError } from '../model/index.js';

export const apiVariables = {
  PROPR_PUBLIC_URL: variable.url('The address at which people reach the service: used in links, and an allowed Host.'),
};

/** Against DNS rebinding, which needs a name that a stranger controls: an IP address is always safe. */
export function hostCheck(environment: Environment): MiddlewareHandler {
  const publicUrl = environment.read(apiVariables).PROPR_PUBLIC_URL;
  const names = ['localhost', publicUrl && new URL(publicUrl).hostname];
  return (context, next) => {
    const { hostname } = new URL(context.req.url);
    if (names.includes(hostname) || isIP(hostname.replace(/^\[|\]$/g, ''))) return next();
    throw new PullwrightError(
      'forbidden',
      `The service is not known as ${hostname}; set its PROPR_PUBLIC_URL to the address that you use.`,
    );
  };
}
