import { z } from 'zod';
import { type Variable, variable } from '../config/index.js';

/** Like curl, takes `proxy:3128` to mean `http://proxy:3128`. It may hold a password, so it counts as a secret. */
function proxy(description: string): Variable<string | undefined> {
  const withScheme = z.string().transform((text) => (text.includes('://') ? text : `http://${text}`));
  const schema = withScheme.pipe(z.url({ protocol: /^https?$/ })).optional();
  return { ...variable.custom(description, 'the http or https address of a proxy', schema), secret: true };
}

export const gatewayVariables = {
  HTTPS_PROXY: proxy("The worker's own proxy, for sandboxes' tunnels and for HTTPS model providers."),
  HTTP_PROXY: proxy("The worker's own proxy for plain HTTP."),
  NO_PROXY: variable.list('Domains, addresses and CIDR ranges that the worker reaches without its proxy.'),
  https_proxy: proxy('`HTTPS_PROXY` in lower case, which wins if both are set.'),
  http_proxy: proxy('`HTTP_PROXY` in lower case, which wins if both are set.'),
  no_proxy: variable.list('`NO_PROXY` in lower case; both apply.'),
};
