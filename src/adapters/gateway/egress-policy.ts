import { isIP } from 'node:net';
import { networkInterfaces } from 'node:os';
import { authorityOf, canonicalHost, type Destination, isLoopback } from '../../platform/http/index.js';
import { isPublicAddress } from './address.js';
import { compileAllowlist, entryFor, WEB_PORTS } from './allowlist.js';
import { DEFAULT_HOSTS } from './default-hosts.js';
import type { Outbound } from './outbound.js';
import type { GatewaySpec } from './types.js';

const MAX_REPORTED_DENIALS = 200;

export type Verdict = { allowed: true; addresses: string[] } | { allowed: false; reason: string };

/** `chained` says that the worker's proxy will make the connection. Rejects when the name does not resolve. */
export type EgressPolicy = (destination: Destination, chained: boolean) => Promise<Verdict>;

export function egressPolicy(spec: GatewaySpec, registries: Destination[], outbound: Outbound): EgressPolicy {
  const { mode, allow, instanceAllow } = spec.network;
  const isRegistry = compileAllowlist(registries.map(authorityOf));
  const listed = compileAllowlist([...DEFAULT_HOSTS, ...allow]);
  const reported = new Set<string>();

  const deny = (destination: Destination, reason: string, internal?: true): Verdict => {
    const key = `${authorityOf(destination)} ${internal}`;
    if (reported.size < MAX_REPORTED_DENIALS && !reported.has(key)) {
      reported.add(key);
      spec.onDenied({ ...destination, reason, internal });
    }
    return { allowed: false, reason };
  };
  const mayName = async (destination: Destination) =>
    mode === 'open' ||
    listed(destination) ||
    isRegistry(destination) ||
    compileAllowlist(await spec.approvedHosts())(destination);

  return async (destination, chained) => {
    const { host, port } = destination;
    const instanceLists = compileAllowlist((await spec.instanceAllow?.()) ?? instanceAllow);
    // Before DNS, since a query alone can carry data out. A private address needs none, and has another remedy.
    const isPrivate = isIP(host) !== 0 && isInternal(destination);
    if (!isPrivate && !instanceLists(destination) && !(await mayName(destination))) {
      return deny(
        destination,
        `${authorityOf(destination)} is not on the allowlist; add ${entryFor(destination)} to network.allow in .propr/workflow.yml or to the setting agent_network_allow.`,
      );
    }
    const addresses = await outbound.addressesOf(host).catch((error) => {
      // Behind a proxy, often only the proxy can resolve outside names.
      if (chained && (host.includes('.') || isRegistry(destination))) return [];
      throw error;
    });
    if (isRegistry(destination)) return { allowed: true, addresses };
    const closed = addresses
      .map((address) => ({ host: canonicalHost(address) ?? address, port }))
      .find((target) => isInternal(target) && !instanceLists(target));
    if (!closed) return { allowed: true, addresses };
    const subject = isIP(host) ? `${host} is` : `${host} resolves to ${closed.host},`;
    const kind = isLoopback(closed.host) ? 'a loopback address' : 'a private or reserved address';
    return deny(
      destination,
      `${subject} ${kind}; an administrator can open it by adding ${authorityOf(closed)} to the setting agent_network_allow.`,
      true,
    );
  };
}

/** Its refusals are not reported as denials, since no approval would lift them. */
export function sealedPolicy(policy: EgressPolicy, ownHosts: string[]): EgressPolicy {
  const [isOwn, isCommon] = [compileAllowlist(ownHosts), compileAllowlist(DEFAULT_HOSTS)];
  return async (destination, chained) =>
    isOwn(destination) && !isCommon(destination)
      ? policy(destination, chained)
      : { allowed: false, reason: 'the network is closed once setup is done; work with what is installed.' };
}

/** A connection to the worker's own public address would pass by the firewall in front of it. */
function isInternal({ host, port }: Destination): boolean {
  if (!isPublicAddress(host)) return true;
  if (WEB_PORTS.includes(port)) return false;
  return Object.values(networkInterfaces()).some((own) => own?.some(({ address }) => canonicalHost(address) === host));
}
