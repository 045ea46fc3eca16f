import { isIPv6 } from 'node:net';
import type { PortForward } from '../../contract/index.js';
import type { AgentUpstream } from '../../domain/agent-accounts/index.js';

const LOOPBACK = ['127.0.0.1', 'localhost'];

/** An agent's variables give addresses as the sandbox sees them, where a port on loopback may be forwarded elsewhere. */
export function pastForwards(upstream: AgentUpstream, forwards: PortForward[]): AgentUpstream {
  if (!upstream.isAddressOfVariable || !URL.canParse(upstream.baseUrl)) return upstream;
  const url = new URL(upstream.baseUrl);
  const forward = LOOPBACK.includes(url.hostname) && forwards.find(({ port }) => port === Number(url.port));
  if (!forward) return upstream;
  const { targetHost, targetPort } = forward;
  url.host = `${isIPv6(targetHost) ? `[${targetHost}]` : targetHost}:${targetPort}`;
  return { ...upstream, baseUrl: url.href };
}
