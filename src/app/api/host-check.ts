import { isIP } from 'node:net';
import type { MiddlewareHandler } from 'hono';
import { PullwrightError } from '../../contract/index.js';
import { type Environment, publicUrlOf } from '../../platform/config/index.js';

/** Against DNS rebinding, which needs a name that a stranger controls: an IP address is always safe. */
export function hostCheck(environment: Environment): MiddlewareHandler {
  const publicUrl = publicUrlOf(environment);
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
