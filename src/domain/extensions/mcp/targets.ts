import type { ExtensionProfile, ExtensionServer } from '../../../contract/index.js';
import type { Catalog } from '../catalog.js';
import { bearerToken } from '../revisions.js';
import type { ExtensionsParts } from '../types.js';

/** An HTTPS server, with what never leaves the worker. */
export interface Target {
  name: string;
  url: URL;
  tools: string[];
  streaming: boolean;
  token: string | null;
  /** A catalog entry's only addresses. */
  pinned?: string[];
  /** Throws when the operator has changed its entry since. */
  recheck?(): void;
}

/** Null for a stdio server. */
export async function targetOf(
  { db, vault }: ExtensionsParts,
  catalog: Catalog,
  profile: ExtensionProfile,
  server: ExtensionServer,
): Promise<Target | null> {
  const { name, tools } = server;
  if (server.kind === 'https') {
    const token = await bearerToken(vault, db, profile, server);
    return { name, tools, url: new URL(server.url), streaming: server.streaming, token };
  }
  const entry = catalog.resolve(server);
  if (entry.kind === 'stdio') return null;
  const token = entry.bearerSecretRef ? catalog.secret(entry, entry.bearerSecretRef) : null;
  const { streaming, addresses: pinned } = entry;
  return { name, tools, url: new URL(entry.url), streaming, token, pinned, recheck: () => catalog.resolve(server) };
}

export async function targetsOf(parts: ExtensionsParts, catalog: Catalog, profile: ExtensionProfile) {
  const targets = await Promise.all(profile.servers.map((server) => targetOf(parts, catalog, profile, server)));
  return targets.filter((target) => target !== null);
}
