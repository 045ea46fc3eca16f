export { authorityOf, canonicalHost, type Destination, destinationOf, isLoopback, parseAuthority } from './address.js';
export { createHttpClient, type HttpClient } from './client.js';
export { readProxies } from './proxies.js';
export { trustedAuthorities } from './trust.js';
export { httpVariables } from './variables.js';
