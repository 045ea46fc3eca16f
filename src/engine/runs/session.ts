import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Gateway, GatewaySpec, ModelEndpoint } from '../../adapters/gateway/index.js';
import type { Sandbox, SandboxProvider } from '../../adapters/sandboxes/index.js';
import type { Toolchains } from '../../adapters/toolchains/index.js';
import { type Mount, messageOf, SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import type { OpenExtensions, RunExtensions } from '../../domain/extensions/index.js';
import type { Repos, RepositorySecret } from '../../domain/repositories/index.js';
import type { SettingValues } from '../../domain/settings/index.js';
import { ARTIFACTS_FOLDER } from './artifacts.js';
import { cacheEnv, cacheHomeFiles, OWN_CACHE, PackageCache } from './cache.js';
import { Denials, networkPolicy, restrictingOutsider } from './network.js';
import { type RunFolder, writeFiles } from './run-folders.js';
import { SessionEnv } from './session-env.js';
import { planSetup, type SetupPlan, startingTree } from './setup-plan.js';
import { provideToolchain } from './toolchain.js';
import type { RunContext } from './types.js';
import type { RunsConfig } from './variables.js';

/** What the service gives one run. */
export interface RunTools {
  config: RunsConfig;
  settings: SettingValues;
  presentSettings(): Promise<SettingValues>;
  repos: Repos;
  gateway: Gateway;
  provider: SandboxProvider;
  toolchains: Toolchains;
  folder: RunFolder;
  cacheRoot: string;
  leaseMs: number;
}

/** How the agent's sandbox differs from that of the checks. */
export interface Workload {
  type: string;
  programs: string[];
  image: string | null;
  hosts: string[];
  env: Record<string, string>;
  mounts: Mount[];
  models?: GatewaySpec['models'];
  extensions?: RunExtensions | null;
  /** Teaches the redactor a login that may just have been refreshed. Called before each piece of output. */
  refreshSecrets(): Promise<void>;
}

/** A running sandbox, with its way out. */
export interface RunSandbox extends Pick<Workload, 'refreshSecrets'> {
  run: RunContext;
  config: RunsConfig;
  sandbox: Sandbox;
  cache: PackageCache;
  /** The files are exactly the base branch's, and no sandbox has had them before. */
  pristine: boolean;
  /** Null where nothing is installed, or nothing may be kept. */
  setupPlan: SetupPlan | null;
  endpoints: ModelEndpoint[];
  /** How often so far a host was denied or could not be reached. */
  failedConnections(): number;
  /** As the gateway's. */
  seal(ownHosts: string[]): void;
  extensions?: ReturnType<OpenExtensions['forAgent']>;
  variables: SessionEnv;
}

/** Returns or throws only when the sandbox and its gateway are closed. */
export async function inRunSandbox<Result>(
  run: RunContext,
  tools: RunTools,
  workload: Workload,
  work: (session: RunSandbox) => Promise<Result>,
): Promise<Result> {
  const network = networkPolicy(run, tools.settings, workload.hosts);
  const extensions = await workload.extensions?.open({
    network: { ...network, allow: [...network.allow, ...(await run.approvedHosts())] },
    redactor: run.redactor,
    folder: tools.folder.path,
  });
  try {
    return await inSandbox(run, tools, workload, { network, extensions }, work);
  } finally {
    await extensions?.close();
  }
}

async function inSandbox<Result>(
  run: RunContext,
  tools: RunTools,
  workload: Workload,
  { network, extensions }: { network: GatewaySpec['network']; extensions?: OpenExtensions },
  work: (session: RunSandbox) => Promise<Result>,
): Promise<Result> {
  const secrets = run.fromFork || run.confined ? [] : await tools.repos.secrets(run.repository.id);
  const forgeToken = run.confined ? null : await readOnlyToken(run);
  run.redactor.add(...secrets.map(({ value }) => value), forgeToken ?? '');

  const denials = new Denials(run.record, network.mode, restrictingOutsider(run, tools.settings));
  const gateway = await tools.gateway.open({
    network,
    models: workload.models,
    mcp: extensions?.gateway,
    portForwards: run.repository.portForwards,
    onDenied: (denial) => denials.add(denial),
    approvedHosts: () => run.approvedHosts(),
    instanceAllow: async () => (await tools.presentSettings()).agent_network_allow,
  });
  let setupPlan: SetupPlan | null = null;
  try {
    run.redactor.add(...gateway.endpoints.map(({ token }) => token));
    const { folder, config } = tools;
    await writeFiles(folder.home, Object.entries({ ...cacheHomeFiles, ...gateway.homeFiles }));
    for (const name of [OWN_CACHE, ARTIFACTS_FOLDER]) await mkdir(join(folder.home, name), { recursive: true });
    const limitBytes = config.PROPR_CACHE_LIMIT_MB * 2 ** 20;
    const cache = new PackageCache(tools.cacheRoot, run, folder, limitBytes, secrets.length > 0);
    const image = run.repository.image ?? workload.image ?? undefined;
    const tree = await startingTree(run);
    const toolchain = await provideToolchain(run, tools, image, tree);
    const ownEnv = { ...workload.env, ...extensions?.env };
    const variables = new SessionEnv({
      defaults: {
        ...toolchain.env,
        ...gateway.env,
        ...cacheEnv,
        ...taskEnv(run, workload.type),
        ...(forgeToken && { GH_TOKEN: forgeToken, GITHUB_TOKEN: forgeToken }),
      },
      workflow: run.workflow.env,
      agent: { ...envOf(secrets.filter(({ forAgent }) => forAgent)), ...ownEnv },
      secrets: envOf(secrets),
    });

    const pristine = run.pristine && run.workspace.isUntouched;
    const borrowed = await run.workspace.enter();
    const setting = [tools.provider.name, image, toolchain.key, ownEnv, envOf(secrets)];
    setupPlan = await planSetup(run, tools, cache, { tree, pristine, agentType: workload.type, borrowed, setting });

    const kept = [...(await cache.mounts()), ...(setupPlan?.mounts ?? [])];
    const mounts = [...borrowed, ...toolchain.mounts, ...kept, ...workload.mounts];
    await extensions?.admit();
    run.signal.throwIfAborted();
    const sandbox = await tools.provider.start({
      runId: folder.runId,
      workspace: run.workspace.path,
      home: folder.home,
      mounts: [...mounts, ...(extensions?.mounts ?? [])],
      programs: [...workload.programs, ...(extensions?.programs ?? [])],
      path: toolchain.path,
      ports: gateway.ports,
      image,
      openNetwork: network.mode === 'open',
      leaseMs: tools.leaseMs,
      postpone: run.postpone,
    });
    const { refreshSecrets } = workload;
    const { endpoints } = gateway;
    const session = { run, config, sandbox, cache, pristine, setupPlan, endpoints, variables, refreshSecrets };
    return await untilClosed(sandbox, run, async () => {
      await extensions?.admit();
      return work({
        ...session,
        failedConnections: gateway.failedConnections,
        seal: gateway.seal,
        extensions: extensions?.forAgent(gateway.mcpUrl),
      });
    });
  } finally {
    await setupPlan?.kept.release();
    await gateway.close();
    for (const { concern, denial } of extensions?.failures() ?? []) {
      if (denial) denials.add(denial);
      await run.addConcern(concern);
    }
    await denials.close();
  }
}

async function untilClosed<Result>(sandbox: Sandbox, run: RunContext, work: () => Promise<Result>) {
  const { signal } = run;
  // A failure to close is thrown by the second call.
  const closeNow = () => sandbox.close().catch(() => {});
  signal.addEventListener('abort', closeNow);
  try {
    signal.throwIfAborted();
    return await work();
  } finally {
    signal.removeEventListener('abort', closeNow);
    const lossReason = sandbox.lossReason();
    if (lossReason) run.onSandboxLost?.(lossReason);
    await sandbox.close();
  }
}

/** Most runs never use the token, so a forge that cannot mint one just now does not stop them. */
function readOnlyToken(run: RunContext): Promise<string | null> {
  return run.forge.readOnlyToken().catch((error: unknown) => {
    run.log.write({ kind: 'notice', text: run.redactor.redact(`The sandbox gets no GH_TOKEN: ${messageOf(error)}`) });
    return null;
  });
}

function taskEnv({ task, repository }: RunContext, agentType: string): Record<string, string> {
  return {
    PROPR_WORKSPACE: SANDBOX_WORKSPACE,
    PROPR_ARTIFACTS_DIR: `${SANDBOX_HOME}/${ARTIFACTS_FOLDER}`,
    PROPR_AGENT_TYPE: agentType,
    PROPR_TASK_ID: task.id,
    PROPR_CORRELATION_ID: task.correlationId,
    PROPR_REPOSITORY: repository.name,
  };
}

function envOf(secrets: RepositorySecret[]): Record<string, string> {
  return Object.fromEntries(secrets.map(({ name, value }) => [name, value]));
}
