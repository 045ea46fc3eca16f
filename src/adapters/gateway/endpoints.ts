import { once } from 'node:events';
import { isIP, type Socket } from 'node:net';
import ipaddr from 'ipaddr.js';
import { PullwrightError } from '../../contract/index.js';
import { authorityOf, canonicalHost, type Destination, destinationOf, isLoopback } from '../../platform/http/index.js';
import { isPublicAddress } from './address.js';
import { compileAllowlist } from './allowlist.js';
import { DEFAULT_HOSTS } from './default-hosts.js';
import { type Network, Outbound } from './outbound.js';
import type { EndpointAccess, Endpoints } from './types.js';

/** Some VPNs answer every name with an address from this range, and route by the name. */
const FAKE_IP = ipaddr.parseCIDR('198.18.0.0/15');

const isReachable = (address: string) =>
  isPublicAddress(address) || (isIP(address) === 4 && ipaddr.parse(address).match(FAKE_IP));

export function createEndpoints(network: Network): Endpoints {
  return {
    capture: (policy) => ({
      ...policy,
      allow: policy.mode === 'open' ? [] : [...new Set([...DEFAULT_HOSTS, ...policy.allow, ...policy.instanceAllow])],
    }),
    checkHost(url) {
      const host = destinationOf(url)?.host;
      if (host && !isLoopback(host) && (!isIP(host) || isReachable(host))) return;
      const remedy = 'use a public one, or have the operator add it to the catalog';
      throw new PullwrightError('invalid_input', `${url.hostname} is not a public host; ${remedy}.`);
    },
    async connect(url, access) {
      const { signal } = access;
      signal.throwIfAborted();
      const outbound = new Outbound(network);
      signal.addEventListener('abort', () => outbound.close());
      // A look-up cannot be cancelled, so it is left behind.
      const aborted = once(signal, 'abort').then(() => Promise.reject(signal.reason));
      return Promise.race([connectVetted(outbound, url, access), aborted]);
    },
  };
}

async function connectVetted(outbound: Outbound, url: URL, access: EndpointAccess): Promise<Socket> {
  const destination = destinationOf(url);
  if (!destination) throw new PullwrightError('forbidden', `${url.hostname} is not a host name; correct the URL.`);
  const { host, port } = destination;
  const { mode, allow } = access.network;
  if (mode === 'restricted' && !compileAllowlist(allow)(destination)) {
    const remedy = 'add it to network.allow in .propr/workflow.yml or to the setting agent_network_allow';
    throw new PullwrightError('forbidden', `${authorityOf(destination)} is not on this run's allowlist; ${remedy}.`);
  }
  const addresses = (await outbound.addressesOf(host)).map((address) => canonicalHost(address) ?? address);
  access.onResolved?.();
  for (const address of addresses) {
    const problem = addressProblem({ host: address, port }, access);
    if (problem) throw new PullwrightError('forbidden', `${host} resolves to ${problem}.`);
  }
  const proxy = outbound.proxyFor(destination, 'tunnel');
  const [first] = addresses.toSorted((a, b) => isIP(a) - isIP(b));
  // The proxy is given the address, since it could resolve the name to another.
  const socket = await (proxy && first
    ? outbound.tunnel(proxy, { host: first, port })
    : outbound.dial(addresses, port));
  return outbound.secure(socket, host);
}

function addressProblem(address: Destination, { pinned, network }: EndpointAccess): string | null {
  if (!pinned) {
    return isReachable(address.host) ? null : 'a private or reserved address; only a catalog entry can lead to one';
  }
  if (!pinned.some((pin) => canonicalHost(pin) === address.host)) {
    return 'an address that its catalog entry does not pin; the operator must update the entry';
  }
  if (network.mode === 'open' || isReachable(address.host) || compileAllowlist(network.instanceAllow)(address))
    return null;
  return 'a private address, and this run is restricted; add the address to the setting agent_network_allow';
}
