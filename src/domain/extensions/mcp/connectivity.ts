import type { ExtensionProfile, ExtensionServer } from '../../../contract/index.js';
import type { Catalog } from '../catalog.js';
import type { ExtensionsParts } from '../types.js';
import { exchange } from './exchange.js';
import type { Call } from './protocol.js';
import { targetOf } from './targets.js';

const HELLO: Call = {
  jsonrpc: '2.0',
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'pullwright', version: '1' } },
};

/** Whether each enabled HTTPS server completes a handshake. No tool is called, and no stdio server is started. */
export async function checkConnectivity(parts: ExtensionsParts, catalog: Catalog, profile: ExtensionProfile) {
  async function reaches(server: ExtensionServer): Promise<boolean | null> {
    const target = await targetOf(parts, catalog, profile, server);
    if (!target) return null;
    const access = {
      network: { mode: 'open' as const, allow: [], instanceAllow: [] },
      signal: new AbortController().signal,
    };
    const { answer } = await exchange(parts.gateway.endpoints, access, target, {}, HELLO);
    return Boolean(answer?.result);
  }
  const enabled = profile.servers.filter(({ enabled }) => enabled);
  const results = await Promise.all(enabled.map((server) => reaches(server).catch(() => false)));
  return enabled.flatMap(({ name }, index) =>
    results[index] === null ? [] : { name, reachable: results[index] === true },
  );
}
