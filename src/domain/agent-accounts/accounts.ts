import { type Adapters, agentVariables, configureAdapters } from '../../adapters/agents/index.js';
import {
  type AgentAccount,
  type AgentAccountInput,
  type AgentTypeInfo,
  type Finding,
  messageOf,
  PullwrightError,
} from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import { isSecretVariable, type KnownSecret, type Vault } from '../../platform/secrets/index.js';
import { type Account, redacted, sessionPathsOf, withAlias } from './account.js';
import { credentialsRemedy, findLogin } from './credentials.js';
import { diagnose, diagnoseAtWorkers, lackAtWorkers } from './diagnose.js';
import { added, removed, replaced, updated } from './editing.js';
import { copyConfig, LoginCopy } from './logins.js';
import { readinessReader } from './readiness.js';
import { type AtWorkers, type HasProgram, Roster } from './roster.js';
import { findAgent, listsModel, routeLabel, routeTo } from './routing.js';
import { AccountStorage } from './storage.js';
import type { Accounts, AgentChoice, AgentProfile, OpenAgent, Readiness, Routing } from './types.js';
import { keysInside, withoutKeys, withRunTokens } from './variable-keys.js';

interface Dependencies {
  db: Database;
  vault: Vault;
  environment: Environment;
  logger: Logger;
  hasProgram: HasProgram;
  atWorkers?: AtWorkers;
  /** Set where the sandbox takes its programs from an image. */
  imageCommand?: string;
}

/** Throws `invalid_config` for a wrong variable of any agent. */
export function createAccounts(dependencies: Dependencies): Accounts {
  dependencies.environment.read(agentVariables);
  return new AgentAccounts(dependencies);
}

const ownSecrets = ({ alias, envVars, providerKey }: Account): KnownSecret[] => [
  ...Object.entries(envVars)
    .filter(([name, value]) => isSecretVariable(name, value))
    .map(([name, value]) => ({ name, value, owner: alias })),
  ...(providerKey ? [{ name: `the provider key of ${alias}`, value: providerKey }] : []),
];

class AgentAccounts implements Accounts {
  readonly readiness: () => Promise<Map<string, Readiness>>;
  private readonly adapters: Adapters;
  private readonly storage: AccountStorage;
  private readonly roster: Roster;
  private readonly environment: Environment;
  private readonly logger: Logger;

  constructor({ db, vault, environment, logger, hasProgram, atWorkers, imageCommand }: Dependencies) {
    this.adapters = configureAdapters(environment);
    this.storage = new AccountStorage(db, vault);
    this.roster = new Roster(this.storage, this.adapters, environment, hasProgram, atWorkers, imageCommand);
    this.readiness = readinessReader(this.roster);
    this.environment = environment;
    this.logger = logger;
  }

  async list(): Promise<AgentAccount[]> {
    return (await this.roster.present()).map((account) => redacted(account, this.adapters));
  }

  types(): AgentTypeInfo[] {
    return [...this.adapters].map(([name, { cli, title, protocols, login, takesExtensions = false }]) => ({
      name,
      title: cli?.title ?? title ?? 'Shell command',
      takesCommand: cli === null,
      takesKey: protocols.length > 0,
      takesExtensions,
      canLogIn: login !== null,
    }));
  }

  async replaceAll(agents: AgentAccountInput[]): Promise<AgentAccount[]> {
    await this.storage.change((stored) => replaced(stored, agents, this.adapters));
    return this.list();
  }

  async add(agent: AgentAccountInput): Promise<AgentAccount> {
    await this.storage.change((stored) => added(stored, agent, this.adapters));
    return redacted(await this.named(agent.alias), this.adapters);
  }

  async update(alias: string, changes: Partial<AgentAccountInput>): Promise<AgentAccount> {
    const found = await this.named(alias);
    await this.storage.change((stored) => updated(stored, withAlias(stored, alias) ?? found, changes, this.adapters));
    return redacted(await this.named(changes.alias ?? alias), this.adapters);
  }

  async remove(alias: string): Promise<void> {
    const account = await this.named(alias);
    await this.storage.change((stored) => removed(stored, account, this.adapters));
  }

  async route(
    { agent, model }: { agent?: string | null; model?: string | null },
    usual?: Routing | null,
  ): Promise<Routing> {
    const present = await this.roster.present();
    if (agent?.trim()) {
      const account = withAlias(present, agent) ?? this.roster.oneOff(agent) ?? findAgent(present, agent);
      if (!account?.enabled) throw this.roster.unknown(agent, present);
      return routeTo(account, model);
    }
    const preferred = usual && !model ? withAlias(present, usual.agent) : undefined;
    if (preferred?.enabled) return routeTo(preferred, usual?.model);
    const ranked = await this.roster.ranked(present);
    const account = ranked.find((candidate) => model && listsModel(candidate, model)) ?? ranked[0];
    if (account) return routeTo(account, model);
    throw new PullwrightError(
      'unknown_agent',
      'There is no agent; install a CLI (`pullwright doctor` says how), or add one with `pullwright agent add`.',
    );
  }

  async routeLabel(name: string): Promise<Routing> {
    return routeLabel(await this.roster.ranked(await this.roster.present()), name);
  }

  async profile(choice: AgentChoice): Promise<AgentProfile> {
    return (await this.resolve(choice)).profile;
  }

  async obstacle(choice: AgentChoice): Promise<string | null> {
    if (!this.roster.atWorkers) return this.resolve(choice).then(() => null, messageOf);
    const account = await this.roster.chosen(choice);
    return lackAtWorkers(account, await this.roster.readiness(account));
  }

  async takesExtensions(choice: AgentChoice): Promise<boolean> {
    return this.roster.subject(await this.roster.chosen(choice)).adapter.takesExtensions ?? false;
  }

  async open(choice: AgentChoice, home: string): Promise<OpenAgent> {
    const { account, adapter, credentials, profile } = await this.resolve(choice);
    const { upstreams, login, config } = credentials;
    const configKeys = await copyConfig(config, home);
    const copy = login && new LoginCopy(login, home, this.logger);
    await copy?.open();
    const ownProvider = Boolean(account.providerUrl || account.providerKey);
    const context = { command: account.command, ownProvider, home };
    const hasNoKey = credentials.billing === 'none' && configKeys.length === 0;
    const keys = [...upstreams.flatMap(({ key }) => key ?? []), ...configKeys];
    return {
      ...profile,
      programs: adapter.cli ? [adapter.cli.program] : [],
      image: account.dockerImage,
      hosts: adapter.hosts,
      sessionPaths: sessionPathsOf(account, adapter),
      upstreams,
      isFree: choice.model ? (adapter.isFreeModel?.(choice.model) ?? false) : hasNoKey,
      env: withoutKeys(account.envVars, upstreams),
      secrets: async () => [
        ...new Set([...ownSecrets(account).map(({ value }) => value), ...keys, ...((await copy?.secrets()) ?? [])]),
      ],
      launch(request) {
        const endpoints = request.endpoints.filter((_, index) => !upstreams[index]?.forTools);
        const env = withRunTokens(account.envVars, request.endpoints);
        return adapter.launch({ ...request, endpoints }, { ...context, env });
      },
      close: async () => copy?.close(),
    };
  }

  async secrets(): Promise<KnownSecret[]> {
    const accounts = await this.roster.possible();
    const logins = await Promise.all(accounts.map((account) => findLogin(this.roster.subject(account))));
    const tokens = logins.flatMap(({ login }) => login?.facts.secrets ?? []);
    const shared = new Set([...this.environment.secrets(agentVariables), ...tokens]);
    return [...Array.from(shared, (value) => ({ value })), ...accounts.flatMap(ownSecrets)];
  }

  async diagnose(): Promise<Finding[]> {
    const accounts = (await this.roster.possible()).filter(({ enabled }) => enabled);
    if (this.roster.atWorkers) return diagnoseAtWorkers(accounts, await this.roster.atWorkers());
    const examined = accounts.map(async (account) => ({
      ...this.roster.subject(account),
      missing: (await this.roster.isInstalled(account)) ? null : this.roster.missing(account),
      credentials: await this.roster.credentials(account),
    }));
    return diagnose(await Promise.all(examined));
  }

  private async named(alias: string): Promise<Account> {
    const account = withAlias(await this.storage.load(), alias) ?? withAlias(await this.roster.present(), alias);
    if (account) return account;
    throw new PullwrightError('not_found', `There is no agent "${alias}"; \`pullwright agent list\` shows them.`);
  }

  private async resolve(choice: AgentChoice) {
    const account = await this.roster.chosen(choice);
    const { adapter } = this.roster.subject(account);
    const credentials = await this.roster.credentials(account, choice.model ?? null);
    if (!credentials) {
      const remedy = credentialsRemedy(account, adapter);
      throw new PullwrightError('agent_unavailable', `${account.alias} has neither a key nor a login; ${remedy}.`);
    }
    const fallback = account.fallbackAgent ? withAlias(await this.roster.present(), account.fallbackAgent) : undefined;
    const profile: AgentProfile = {
      alias: account.alias,
      type: account.type,
      billing: credentials.billing,
      hasKeyForTools: credentials.upstreams.some(({ forTools }) => forTools),
      unseenKeys: keysInside(account.envVars, adapter).filter(
        (name) => !adapter.cli || !adapter.billingOfVariable(name, choice.model ?? null),
      ),
      billedModel: choice.model ? (adapter.billedModel?.(choice.model) ?? choice.model) : null,
      accountKey: credentials.accountKey,
      exclusive: credentials.login?.facts.rotates ?? false,
      fallback: fallback?.enabled ? routeTo(fallback) : null,
      instructionsFile: adapter.instructionsFile ?? null,
      resumesSessions: sessionPathsOf(account, adapter).length > 0,
      pluginFolders: adapter.pluginFolders ?? [],
      skillFolders: adapter.skillFolders ?? [],
      timeoutMs: adapter.timeoutMs,
      analysisTimeoutMs: adapter.analysisTimeoutMs ?? adapter.timeoutMs,
    };
    return { account, adapter, credentials, profile };
  }
}
