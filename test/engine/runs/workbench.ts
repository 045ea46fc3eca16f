import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { TestContext } from 'vitest';
import { createForges } from '../../../src/adapters/forges/index.js';
import { createGateway } from '../../../src/adapters/gateway/index.js';
import { createGit } from '../../../src/adapters/git/index.js';
import { createSandboxes } from '../../../src/adapters/sandboxes/index.js';
import type { LogEntry, Usage } from '../../../src/contract/index.js';
import { createAccounts } from '../../../src/domain/agent-accounts/index.js';
import { readWorkflow } from '../../../src/domain/repo-config/index.js';
import { createRepos } from '../../../src/domain/repositories/index.js';
import { Settings } from '../../../src/domain/settings/index.js';
import { createLogs } from '../../../src/engine/logs/index.js';
import { type AgentRun, createRuns } from '../../../src/engine/runs/index.js';
import { hasRoomFor } from '../../../src/engine/tasks/index.js';
import { Environment, packagePath } from '../../../src/platform/config/index.js';
import { openDatabase } from '../../../src/platform/database/index.js';
import { createRedactor, openVault } from '../../../src/platform/secrets/index.js';
import { type Files, git, makeRepository } from '../../support/git.js';
import { type Script, startModelServer } from '../../support/model-server.js';
import { silentLogger as logger } from '../../support/store.js';

export const TOOLS_BIN = packagePath('test/tools/node_modules/.bin');

interface Options {
  files?: Files;
  workflow?: object;
  env?: Record<string, string>;
}

type RunOptions = Partial<AgentRun> & { capUsd?: number; logBytes?: number };

/** A repository, and the real parts that a run stands on. */
export async function workbench({ onTestFinished }: TestContext, { files, workflow, env }: Options = {}) {
  const root = mkdtempSync(join(tmpdir(), 'pullwright-runs-'));
  chmodSync(root, 0o755);
  mkdirSync(join(root, 'home'));
  const PATH = [TOOLS_BIN, dirname(process.execPath), '/usr/bin', '/bin'].join(':');
  const places = { HOME: join(root, 'home'), PROPR_DATA_DIR: join(root, 'data') };
  const environment = new Environment({ PATH, ...places, PROPR_TOOLCHAIN_SOURCES: 'none', ...env });
  const db = await openDatabase(environment);
  onTestFinished(async () => {
    await db.destroy();
    rmSync(root, { recursive: true, force: true });
  });

  const vault = await openVault({ db, environment });
  const sandboxes = createSandboxes({ environment, logger });
  const hasProgram = (program: string) => sandboxes.get().hasProgram(program);
  const accounts = createAccounts({ db, vault, environment, logger, hasProgram });
  const repos = createRepos({ db, vault, forges: createForges({ environment, logger, onSecret() {} }) });
  const settings = new Settings(db, environment);
  // Every name is unknown, so no test can reach beyond this machine.
  const resolve = (host: string) => Promise.reject(new Error(`${host} has no address`));
  const gateway = createGateway({ environment, logger, resolve });
  const runs = createRuns({ environment, logger, settings, accounts, repos, gateway, sandboxes });
  const logs = createLogs({ db });

  const rules = workflow && { '.propr/workflow.yml': JSON.stringify(workflow) };
  const source = makeRepository({ 'README.md': '# Sample\n', ...rules, ...files }, { dir: join(root, 'repository') });
  const repository = await repos.add(source, { watched: true });
  const forge = repos.forge(repository);
  const mirror = createGit({ environment, logger }).mirror(repository.id, forge.remote);
  await mirror.fetchBranch('main');
  const commit = git(source, 'rev-parse', 'HEAD');

  async function prepare({ capUsd, logBytes = 100_000_000, ...changes }: RunOptions = {}) {
    const id = randomUUID();
    const workspace = await mirror.checkout({ taskId: id, commit, branch: 'task' });
    const events: ({ type: string } & Record<string, unknown>)[] = [];
    const charges: Usage[] = [];
    const concerns: unknown[] = [];
    const spent = () => charges.reduce((sum, { costUsd }) => sum + (costUsd ?? 0), 0);
    const stop = new AbortController();
    const run: AgentRun = {
      task: { id, correlationId: id },
      repository: await repos.get(repository.id),
      forge,
      workflow: await readWorkflow((path, maxBytes) => mirror.readFile(commit, path, maxBytes)),
      workspace,
      pristine: true,
      signal: stop.signal,
      redactor: createRedactor(),
      log: await logs.writer(id, logBytes),
      record: async (type, data) => void events.push({ ...data, type }),
      approvedHosts: async () => [],
      addConcern: async (concern) => void concerns.push(concern),
      addNote: async (message) => void events.push({ type: 'change.note', message }),
      agent: { agent: 'command', command: 'true' },
      model: null,
      effort: null,
      prompt: 'Do the task.',
      attachments: [],
      format: true,
      budget: {
        reserve: async (usd, heldUsd) => hasRoomFor(usd, heldUsd, (capUsd ?? Infinity) - spent()),
        charge: async (usage) => void (usage.inputTokens + usage.outputTokens > 0 && charges.push(usage)),
        exhausted: async () => (capUsd !== undefined && spent() >= capUsd ? 'The cap is reached.' : null),
      },
      onAgentStart: async () => {},
      ...changes,
    };
    async function entries() {
      const all: LogEntry[] = [];
      for (let page = await logs.read(id); ; page = await logs.read(id, page.cursor)) {
        all.push(...page.entries);
        if (!page.more) return all;
      }
    }
    const seen = {
      events,
      charges,
      concerns,
      entries,
      recorded: (type: string) => events.filter((event) => event.type === type),
      logText: async () => (await entries()).map(({ text }) => text).join('\n'),
      file(name: string) {
        const path = join(workspace.path, name);
        return existsSync(path) ? readFileSync(path, 'utf8') : null;
      },
    };
    return {
      ...seen,
      stop,
      run,
      agent: async () => ({ ...seen, ...(await runs.agent(run).finally(() => run.log.close())) }),
      async checks() {
        const { failedSetup, checks } = await runs.checks(run).finally(() => run.log.close());
        return { ...seen, results: failedSetup ? [failedSetup, ...checks] : checks };
      },
    };
  }

  return {
    root,
    dataDir: environment.dataDir,
    accounts,
    repos,
    repository,
    source,
    mirror,
    forge,
    settings,
    runs,
    prepare,
    agent: async (options: RunOptions) => (await prepare(options)).agent(),
    command: async (command: string, options?: RunOptions) =>
      (await prepare({ agent: { agent: 'command', command }, ...options })).agent(),
    checks: async (options?: RunOptions) => (await prepare(options)).checks(),
  };
}

export async function scriptedModel({ onTestFinished }: TestContext, script: Script) {
  const model = await startModelServer(script);
  onTestFinished(() => model.close());
  return model;
}
