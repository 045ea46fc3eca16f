import { messageOf, type PortForward, PullwrightError } from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import {
  authorityOf,
  canonicalHost,
  type Destination,
  destinationOf,
  isLoopback,
  trustedAuthorities,
} from '../../platform/http/index.js';
import { egressPolicy, sealedPolicy } from './egress-policy.js';
import { egressProxy } from './egress-proxy.js';
import { createEndpoints } from './endpoints.js';
import { type HostPackages, hostPackages, isPublicRegistry, type Registry } from './host/packages.js';
import { PROXY_PORT, toolSettings } from './host/tool-settings.js';
import { ModelGateway } from './models/model-gateway.js';
import { dialTcp, Outbound, resolveOnWorker } from './outbound.js';
import { parentProxies } from './parent-proxy.js';
import { type ClosablePort, forwardingPort, httpPort } from './ports.js';
import type { Dialer, Gateway, GatewaySpec, Resolver, RunGateway } from './types.js';

const FIRST_UNPRIVILEGED_PORT = 1024;

interface GatewayOptions {
  environment: Environment;
  logger: Logger;
  resolve?: Resolver;
  dial?: Dialer;
}

export function createGateway(options: GatewayOptions): Gateway {
  const { environment, logger, resolve = resolveOnWorker, dial = dialTcp } = options;
  const network = {
    resolve,
    dial,
    proxyFor: parentProxies(environment),
    secureContext: trustedAuthorities(environment),
  };
  return {
    endpoints: createEndpoints(network),
    open: async (spec) => openRun(spec, await hostPackages(environment), new Outbound(network), logger),
  };
}

function openRun(spec: GatewaySpec, packages: HostPackages, outbound: Outbound, logger: Logger): RunGateway {
  const forwards = forwardsOf(spec.portForwards);
  const named = Object.entries(spec.mirrors ?? {}).map(([setting, url]) => ({ setting, url: new URL(url) }));
  const mirrors = [...packages.npm, ...packages.pip, ...named].filter((registry) => !isPublicRegistry(registry));
  let policy = egressPolicy(
    spec,
    mirrors.flatMap(({ url }) => destinationOf(url) ?? []),
    outbound,
  );
  const npm = packages.npm.map((registry) => seenFromSandbox(registry, forwards));
  const pip = packages.pip.map((registry) => seenFromSandbox(registry, forwards));
  const mirrorEnv = named.map((mirror) => [mirror.setting, seenFromSandbox(mirror, forwards).url.href]);
  const { env, homeFiles } = toolSettings({ ...packages, npm, pip });
  const models = spec.models && new ModelGateway(spec.models, outbound, logger);
  const modelPort = freePort(forwards);
  const mcpPort = freePort(forwards, modelPort);
  let failedConnections = 0;
  const ports: ClosablePort[] = [
    httpPort(
      PROXY_PORT,
      egressProxy(
        (...asked) => policy(...asked),
        outbound,
        () => failedConnections++,
      ),
    ),
    ...(models ? [httpPort(modelPort, models.server)] : []),
    ...(spec.mcp ? [httpPort(mcpPort, spec.mcp)] : []),
    ...[...forwards].map(([port, target]) =>
      forwardingPort(port, target, outbound, (error) => {
        failedConnections++;
        logger.warn({ target: authorityOf(target), cause: messageOf(error) }, 'A forwarded port could not be reached');
      }),
    ),
  ];
  return {
    ports,
    env: { ...env, ...Object.fromEntries(mirrorEnv) },
    homeFiles,
    endpoints: models?.endpoints(modelPort) ?? [],
    mcpUrl: `http://127.0.0.1:${mcpPort}`,
    failedConnections: () => failedConnections,
    seal(ownHosts) {
      policy = sealedPolicy(policy, ownHosts);
      models?.withholdWebTools();
      for (const served of ports) {
        if (served.port === PROXY_PORT) served.cut();
        else if (served.port !== modelPort || !models) served.close();
      }
    },
    async close() {
      const charged = models?.close();
      for (const served of ports) served.close();
      outbound.close();
      await charged;
    },
  };
}

/** By port inside the sandbox. */
type Forwards = Map<number, Destination>;

function forwardsOf(portForwards: PortForward[]): Forwards {
  const forwards: Forwards = new Map();
  for (const { name, port, targetHost, targetPort } of portForwards) {
    if (port === PROXY_PORT || forwards.has(port)) {
      const holder = port === PROXY_PORT ? "the sandbox's proxy" : 'another forward';
      throw new PullwrightError(
        'invalid_config',
        `The forward "${name}" uses port ${port}, which ${holder} has; give it another port.`,
      );
    }
    forwards.set(port, { host: canonicalHost(targetHost) ?? targetHost, port: targetPort });
  }
  return forwards;
}

function freePort(forwards: Forwards, after = PROXY_PORT): number {
  let port = after + 1;
  while (forwards.has(port)) port++;
  return port;
}

/** Tools go to loopback without the proxy, so a registry on the host's loopback is added to the forwards. */
function seenFromSandbox(registry: Registry, forwards: Forwards): Registry {
  const target = destinationOf(registry.url);
  if (!target || !isLoopback(target.host)) return registry;
  const existing = [...forwards].find(([, other]) => authorityOf(other) === authorityOf(target))?.[0];
  // Lock files and the registry's own links name its port, so keep that where possible.
  const keepsPort = target.port >= FIRST_UNPRIVILEGED_PORT && target.port !== PROXY_PORT && !forwards.has(target.port);
  const port = existing ?? (keepsPort ? target.port : freePort(forwards));
  forwards.set(port, target);
  const url = new URL(registry.url);
  url.host = `${target.host === 'localhost' ? 'localhost' : '127.0.0.1'}:${port}`;
  return { ...registry, url };
}
