import { variable } from '../config/index.js';

export const httpVariables = {
  HTTPS_PROXY: variable.optional("The proxy for HTTPS: forges, git, webhooks, model providers and sandboxes' tunnels."),
  HTTP_PROXY: variable.optional('The proxy for plain HTTP.'),
  ALL_PROXY: variable.optional('For forges, git and webhooks, where neither of those is set. It may be SOCKS5.'),
  NO_PROXY: variable.list('Domains, addresses and CIDR ranges that are reached without a proxy.'),
  https_proxy: variable.optional('`HTTPS_PROXY` in lower case, which wins if both are set.'),
  http_proxy: variable.optional('`HTTP_PROXY` in lower case, which wins if both are set.'),
  all_proxy: variable.optional('`ALL_PROXY` in lower case, which wins if both are set.'),
  no_proxy: variable.list('`NO_PROXY` in lower case; both apply.'),
  SSL_CERT_FILE: variable.optional("A PEM file of certificate authorities to trust, such as your company's."),
  SSL_CERT_DIR: variable.optional('A folder of such files, named by `openssl rehash`.'),
  NODE_EXTRA_CA_CERTS: variable.optional('Works as `SSL_CERT_FILE`.'),
  GIT_SSL_CAINFO: variable.optional('Works as `SSL_CERT_FILE`.'),
  GIT_SSL_CAPATH: variable.optional('Works as `SSL_CERT_DIR`.'),
  GIT_PROXY_SSL_CAINFO: variable.optional('The authority of a proxy that is itself reached over HTTPS.'),
};
