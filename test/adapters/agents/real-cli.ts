import { randomUUID } from 'node:crypto';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { LaunchRequest } from '../../../src/adapters/agents/index.js';
import { createGateway } from '../../../src/adapters/gateway/index.js';
import { createSandboxes } from '../../../src/adapters/sandboxes/index.js';
import type { PortForward, TokenCounts } from '../../../src/contract/index.js';
import type { AgentChoice } from '../../../src/domain/agent-accounts/index.js';
import { startDriven } from '../../../src/engine/runs/agent-process.js';
import { testAccounts, write } from '../../domain/agent-accounts/setup.js';
import { silentLogger as logger } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

export const TOOLS = join(import.meta.dirname, '../../tools/node_modules/.bin');
export const PATH = [TOOLS, dirname(process.execPath), '/usr/bin', '/bin'].join(':');

/** Runs a pinned CLI in the real sandbox, behind the real gateway, which lets nothing but the model through. */
export async function realCli(variables: Record<string, string>, portForwards: PortForward[] = []) {
  const { accounts, environment, home: hostHome } = await testAccounts({ PATH, ...variables });
  const workspace = tempDir();
  const sideTraffic: string[] = [];
  const charged: TokenCounts[] = [];
  const resolve = async (host: string) => {
    sideTraffic.push(host);
    throw new Error('No names are resolved in tests');
  };

  async function run(choice: AgentChoice, request: Partial<LaunchRequest>) {
    const home = tempDir();
    const agent = await accounts.open(choice, home);
    const meter = {
      admit: async () => ({
        charge: async ({ tokens }) => void charged.push(tokens),
        release: async () => {},
        observe() {},
      }),
    };
    const gateway = await createGateway({ environment, logger, resolve }).open({
      network: { mode: 'restricted', allow: [], instanceAllow: [] },
      models: { upstreams: agent.upstreams, meter },
      portForwards,
      onDenied: ({ host }) => sideTraffic.push(host),
      approvedHosts: async () => [],
    });
    onTestFinished(() => gateway.close());
    const { endpoints, ports } = gateway;
    const launch = agent.launch({ prompt: 'Work.', model: choice.model ?? null, effort: null, endpoints, ...request });
    for (const [path, content] of Object.entries({ ...gateway.homeFiles, ...launch.homeFiles })) {
      write(join(home, path), content);
    }
    const sandbox = await createSandboxes({ environment, logger })
      .get()
      .start({ runId: randomUUID(), workspace, home, mounts: [], programs: agent.programs, ports, leaseMs: 120_000 });
    onTestFinished(() => sandbox.close());
    const cli = startDriven(sandbox, {
      ...launch,
      command: { ...launch.command, env: { ...gateway.env, ...launch.command.env } },
    });
    const [stdout, stderr, exit] = await Promise.all([text(cli.stdout), text(cli.stderr), cli.exit]);
    await sandbox.close();
    await agent.close();
    const events = [
      ...stdout.split('\n').flatMap((line) => launch.driver.stdout(line)),
      ...stderr.split('\n').flatMap((line) => launch.driver.stderr(line)),
      ...(await launch.driver.end(exit)),
    ];
    return { events, stdout, stderr, exit };
  }

  return { accounts, hostHome, workspace, sideTraffic, charged, run };
}
