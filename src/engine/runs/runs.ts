import { join } from 'node:path';
import { type Gateway, priceOf } from '../../adapters/gateway/index.js';
import type { Sandboxes } from '../../adapters/sandboxes/index.js';
import { createToolchains, type Toolchains } from '../../adapters/toolchains/index.js';
import { messageOf, PullwrightError } from '../../contract/index.js';
import type { Accounts } from '../../domain/agent-accounts/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import { runAgent, withoutAgent } from './agent-run.js';
import { collectArtifacts } from './artifacts.js';
import { sweepCaches } from './cache.js';
import { runChecks, stageSetup } from './checks.js';
import { DiskGuard } from './disk-guard.js';
import { sessionToResume } from './kept-session.js';
import { RunFolders } from './run-folders.js';
import type { RunTools } from './session.js';
import type { Pricing } from './spend.js';
import type { AgentRun, AgentRunResult, ChecksRun, RunContext, Runs } from './types.js';
import { type RunsConfig, runsVariables } from './variables.js';

/** On a busy machine, a shorter lease would end healthy sandboxes. */
const MIN_LEASE_MS = 30_000;

interface Dependencies {
  environment: Environment;
  logger: Logger;
  settings: Settings;
  accounts: Accounts;
  repos: Repos;
  gateway: Gateway;
  sandboxes: Sandboxes;
  /** A sandbox ends itself when its worker has been silent for this long. */
  leaseMs?: number;
}

export function createRuns(dependencies: Dependencies): Runs {
  return new SandboxedRuns(dependencies);
}

class SandboxedRuns implements Runs {
  private readonly config: RunsConfig;
  private readonly leaseMs: number;
  private readonly folders: RunFolders;
  private readonly disk: DiskGuard;
  private readonly cacheRoot: string;
  private readonly toolchains: Toolchains;

  constructor(private readonly parts: Dependencies) {
    const { environment, logger, leaseMs = 0 } = parts;
    this.config = environment.read(runsVariables);
    this.leaseMs = Math.max(leaseMs, MIN_LEASE_MS);
    this.cacheRoot = join(environment.dataDir, 'caches');
    this.toolchains = createToolchains(parts);
    this.disk = new DiskGuard((error) => logger.warn({ error: messageOf(error) }, 'could not measure the disk'));
    this.folders = new RunFolders(join(environment.dataDir, 'homes'), this.leaseMs, (error) =>
      logger.warn({ error: messageOf(error) }, "could not remove a run's home"),
    );
  }

  async agent(run: AgentRun): Promise<AgentRunResult> {
    const result = await this.runOnce(run);
    const { ending } = result;
    if (!run.session || !sessionToResume(run) || ending.kind !== 'failed' || ending.cause !== 'agent') return result;
    // A session can outgrow the model, or be unreadable to a newer CLI, and would then fail every later run too.
    await run.session.keep(null);
    await run.record('session.dropped', { message: 'The agent failed in its resumed session, so it starts a new one' });
    return this.runOnce({ ...run, pristine: false, session: { ...run.session, kept: null } });
  }

  private async runOnce(given: AgentRun): Promise<AgentRunResult> {
    const run = withRedactedEvents(given);
    try {
      run.signal.throwIfAborted();
      const message = await run.budget.exhausted();
      if (!message) return await this.withTools(run, (watched, tools) => this.withAccount(watched, tools));
      await run.record('budget.exceeded', { message });
      return withoutAgent({ kind: 'interrupted', reason: 'cost_cap_exceeded', message });
    } catch (error) {
      if (run.signal.aborted) return withoutAgent({ kind: 'aborted' });
      throw error;
    }
  }

  async checks(given: RunContext): Promise<ChecksRun> {
    const run = withRedactedEvents(given);
    run.signal.throwIfAborted();
    return this.withTools(run, runChecks);
  }

  stageSetup(run: RunContext) {
    return this.withTools(run, stageSetup);
  }

  async sweep(): Promise<void> {
    await this.parts.sandboxes.sweep();
    await this.folders.sweep();
    await sweepCaches(this.cacheRoot);
    await this.toolchains.sweep();
  }

  private async withAccount(run: AgentRun, tools: RunTools): Promise<AgentRunResult> {
    const agent = await this.parts.accounts.open({ model: run.model, ...run.agent }, tools.folder.home);
    try {
      const price: Pricing = async (call) =>
        agent.isFree && !call.baseUrl ? { usd: 0, cautious: false } : priceOf(call, tools.settings.model_prices);
      return await runAgent(run, tools, agent, price);
    } finally {
      await agent.close();
    }
  }

  private async withTools<Run extends RunContext, Result>(
    run: Run,
    work: (run: Run, tools: RunTools) => Promise<Result>,
  ): Promise<Result> {
    const { repos, gateway, sandboxes } = this.parts;
    const tools = {
      config: this.config,
      settings: await this.parts.settings.read(),
      presentSettings: () => this.parts.settings.read(),
      provider: sandboxes.get(run.sandbox),
      cacheRoot: this.cacheRoot,
      leaseMs: this.leaseMs,
      toolchains: this.toolchains,
      repos,
      gateway,
    };
    return this.disk.watch(run, { provider: tools.provider, limits: tools.settings }, (watched, provider) =>
      this.folders.use(async (folder) => {
        const result = await unlessLost(watched, (run) => work(run, { ...tools, provider, folder }));
        await collectArtifacts(watched, folder.home);
        return result;
      }, watched.postpone),
    );
  }
}

/** What a run seems to have come to when its sandbox died under it, such as a failed check, says nothing of the work. */
async function unlessLost<Run extends RunContext, Result>(run: Run, work: (run: Run) => Promise<Result>) {
  const losses: string[] = [];
  const [outcome] = await Promise.allSettled([work({ ...run, onSandboxLost: (reason) => losses.push(reason) })]);
  if (losses.length > 0 && !run.signal.aborted) {
    const remedy = 'if that repeats, check the limits on memory, and `pullwright doctor`';
    throw new PullwrightError(
      'sandbox_lost',
      run.redactor.redact(`The sandbox ended by itself (${losses[0]}); ${remedy}.`),
    );
  }
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

function withRedactedEvents<Run extends RunContext>(run: Run): Run {
  return { ...run, record: (type, data) => run.record(type, run.redactor.redactDeep(data)) };
}
