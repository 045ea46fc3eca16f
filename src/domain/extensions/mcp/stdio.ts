import { existsSync } from 'node:fs';
import { chmod, copyFile, mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { McpServer } from '../../../adapters/agents/index.js';
import { type ExtensionProfile, type Mount, PullwrightError } from '../../../contract/index.js';
import { packagePath } from '../../../platform/config/index.js';
import type { Catalog } from '../catalog.js';
import type { BridgeConfig } from './bridge.js';

const BRIDGE = 'extension-stdio-bridge.mjs';
const MODULES = [
  'domain/extensions/mcp/bridge',
  'domain/extensions/mcp/protocol',
  'platform/secrets/redaction',
  'platform/secrets/encodings',
  'platform/secrets/pattern-set',
];

/** What a server needs to find its programs and the sandbox's proxy. The agent's tokens are not among them. */
const INHERITED = [
  ...['PATH', 'HOME', 'USER', 'LANG', 'NODE_USE_ENV_PROXY', 'JAVA_TOOL_OPTIONS'],
  ...['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY', 'http_proxy', 'https_proxy', 'no_proxy'],
  ...['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE'],
];

/** How the agent starts a profile's stdio servers, each through the bridge. `env` holds their secrets. */
export async function stdioServers(catalog: Catalog, profile: ExtensionProfile, folder: string) {
  const servers: McpServer[] = [];
  const programs: string[] = [];
  const env: Record<string, string> = {};
  for (const server of profile.servers) {
    const entry = server.kind === 'catalog' ? catalog.resolve(server) : null;
    if (entry?.kind !== 'stdio') continue;
    const secrets: Record<string, string> = {};
    for (const [field, reference] of Object.entries(entry.secretEnv)) {
      const variable = `PROPR_EXTENSION_SECRET_${Object.keys(env).length}`;
      env[variable] = catalog.secret(entry, reference);
      secrets[field] = variable;
    }
    const { executable, args } = entry;
    const config: BridgeConfig = { executable, args, tools: server.tools, inherited: INHERITED, secrets };
    // Encoded, because Claude Code would expand ${NAME} in a fixed argument.
    const encoded = Buffer.from(JSON.stringify(config)).toString('base64url');
    const variables = [...INHERITED, ...Object.values(secrets)];
    servers.push({ name: server.name, command: 'node', args: [`/opt/propr/${BRIDGE}`, encoded], variables });
    programs.push(executable);
  }
  return { servers, programs, env, mounts: servers.length > 0 ? await bridgeMounts(folder) : [] };
}

/** A copy, since the package may be unreadable for the agent's user, or out of a Docker engine's sight. */
async function bridgeMounts(folder: string): Promise<Mount[]> {
  const built = MODULES.map((name) => packagePath(`dist/${name}.js`));
  if (!built.every(existsSync)) {
    throw new PullwrightError('sandbox_unavailable', 'The stdio bridge is not built; run "npm run build".');
  }
  const modules = join(folder, 'extension-bridge');
  const entry = join(folder, BRIDGE);
  await mkdir(modules);
  await chmod(modules, 0o755);
  await writeFile(join(modules, 'package.json'), '{"type": "module"}\n');
  await chmod(join(modules, 'package.json'), 0o644);
  for (const path of built) await copyReadable(path, join(modules, basename(path)));
  await copyReadable(packagePath(`assets/${BRIDGE}`), entry);
  return [modules, entry].map((source) => ({ source, target: `/opt/propr/${basename(source)}`, writable: false }));
}

async function copyReadable(from: string, to: string): Promise<void> {
  await copyFile(from, to);
  await chmod(to, 0o644);
}
