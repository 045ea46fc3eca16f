import ipaddr from 'ipaddr.js';

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');
const NAT64 = ipaddr.parseCIDR('64:ff9b::/96');
/** Azure serves its machines' platform endpoint on an address in public space. */
const AZURE_PLATFORM = '168.63.129.16';

/** Whether an IP address belongs to the public internet. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast' && address.toString() !== AZURE_PLATFORM;
  // On an IPv6-only network every IPv4 host is reached this way.
  if (address.match(NAT64)) return isPublicAddress(address.toByteArray().slice(12).join('.'));
  return address.range() === 'unicast' && address.match(GLOBAL_IPV6);
}
