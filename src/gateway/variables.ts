import { variable } from '../config/index.js';

export const gatewayVariables = {
  HTTPS_PROXY: variable.optional("The worker's own proxy, for sandboxes' tunnels and for HTTPS model providers."),
  HTTP_PROXY: variable.optional("The worker's own proxy for plain HTTP."),
  NO_PROXY: variable.list('Domains, addresses and CIDR ranges that the worker reaches without its proxy.'),
  https_proxy: variable.optional('`HTTPS_PROXY` in lower case, which wins if both are set.'),
  http_proxy: variable.optional('`HTTP_PROXY` in lower case, which wins if both are set.'),
  no_proxy: variable.list('`NO_PROXY` in lower case; both apply.'),
};
