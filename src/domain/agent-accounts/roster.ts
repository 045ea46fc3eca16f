import type { Adapters } from '../../adapters/agents/index.js';
import { hasCode, PullwrightError } from '../../contract/index.js';
import type { Environment } from '../../platform/config/index.js';
import { type Account, adapterOf, implicitAccount, withAlias } from './account.js';
import { findCredentials } from './credentials.js';
import { findAgent } from './routing.js';
import type { AccountStorage } from './storage.js';
import type { AgentChoice, Readiness } from './types.js';

export type HasProgram = (program: string, image?: string) => Promise<boolean>;
/** For a process that runs no task: by alias, the best that any worker has. */
export type AtWorkers = () => Promise<Map<string, Readiness>>;

export interface MissingCli {
  problem: string;
  /** Installs it. */
  command: string;
}

/** Which agents there are: the configured ones, and one for each installed CLI. */
export class Roster {
  constructor(
    private readonly storage: AccountStorage,
    private readonly adapters: Adapters,
    private readonly environment: Environment,
    private readonly hasProgram: HasProgram,
    readonly atWorkers?: AtWorkers,
    private readonly imageCommand?: string,
  ) {}

  subject(account: Account) {
    return { account, adapter: adapterOf(this.adapters, account.type), environment: this.environment };
  }

  credentials(account: Account, model = account.defaultModel) {
    return findCredentials(this.subject(account), model);
  }

  async isInstalled(account: Account): Promise<boolean> {
    const { cli } = adapterOf(this.adapters, account.type);
    if (!cli) return true;
    if (this.atWorkers) return (await this.atWorkers()).has(account.alias);
    return this.hasProgram(cli.program, account.dockerImage ?? undefined);
  }

  async readiness(account: Account): Promise<Readiness> {
    if (this.atWorkers) return (await this.atWorkers()).get(account.alias) ?? 'no_cli';
    const credentials = await this.credentials(account);
    if (!credentials) return 'nothing';
    if (credentials.login) return 'login';
    return credentials.billing === 'none' ? 'free' : 'key';
  }

  /** What to tell someone whose agent lacks its CLI. Null for a type that has none. */
  missing({ type, dockerImage }: Account): MissingCli | null {
    const { cli } = adapterOf(this.adapters, type);
    if (!cli) return null;
    if (!this.imageCommand) return { problem: `${cli.title} is not installed`, command: cli.installCommand };
    return dockerImage
      ? {
          problem: `${cli.title} is not in the image ${dockerImage}`,
          command: `${this.imageCommand} --base-image ${dockerImage} --tag ${dockerImage}`,
        }
      : { problem: `${cli.title} is not in the sandbox's image`, command: this.imageCommand };
  }

  /** Also those whose CLI is missing. */
  async possible(): Promise<Account[]> {
    const configured = await this.storage.load();
    const implicit = [...this.adapters]
      .filter(([type, { cli }]) => cli && !withAlias(configured, type))
      .map(([type, adapter]) => implicitAccount(type, adapter))
      // A discovered agent that was renamed keeps its id.
      .filter(({ id }) => !configured.some((account) => account.id === id));
    return [...configured, ...implicit];
  }

  async present(): Promise<Account[]> {
    const accounts = await this.possible();
    const isThere = (account: Account) =>
      this.isInstalled(account).catch((error: unknown) => {
        // An agent with an image of its own does not need the default one.
        if (hasCode(error, 'sandbox_unavailable') && accounts.some(({ dockerImage }) => dockerImage)) return false;
        throw error;
      });
    const found = await Promise.all(accounts.map((account) => !account.discovered || isThere(account)));
    return accounts.filter((_, index) => found[index]);
  }

  /** The enabled agents, the default first: the marked one, else configured before discovered, ready before not. */
  async ranked(accounts: Account[]): Promise<Account[]> {
    const rank = async (account: Account) => {
      if (account.default) return 0;
      const readiness = await this.readiness(account);
      const isPaid = readiness === 'key' || readiness === 'login';
      if (!account.discovered) return isPaid || readiness === 'free' ? 1 : 2;
      return isPaid ? 3 : 4;
    };
    const enabled = accounts.filter((account) => account.enabled);
    const entries = await Promise.all(enabled.map(async (account) => ({ account, rank: await rank(account) })));
    return entries.sort((a, b) => a.rank - b.rank).map(({ account }) => account);
  }

  /** The account of a type that has no CLI of its own, and so needs no installing. */
  oneOff(name?: string): Account | undefined {
    const entry = [...this.adapters].find(([type, { cli }]) => !cli && (name?.toLowerCase() ?? type) === type);
    return entry && implicitAccount(...entry);
  }

  async chosen({ agent, command }: AgentChoice): Promise<Account> {
    const accounts = await this.possible();
    if (command?.trim()) {
      const named = withAlias(accounts, agent);
      const base = named?.command ? named : this.oneOff();
      if (base) return { ...base, command };
    }
    const account = findAgent(accounts, agent);
    if (account?.enabled) return account;
    throw this.unknown(agent, await this.present());
  }

  unknown(name: string, present: Account[]): PullwrightError {
    const sentence = (message: string) => new PullwrightError('unknown_agent', message);
    if (withAlias(present, name)) return sentence(`The agent ${name} is disabled; enable it, or choose another.`);
    const type = name.trim().toLowerCase();
    const adapter = this.adapters.get(type);
    const missing = adapter && this.missing(implicitAccount(type, adapter));
    if (missing) return sentence(`${missing.problem}; install it with \`${missing.command}\`.`);
    const lineRemedy =
      type === 'command'
        ? 'give one with --agent-command'
        : `add one with \`pullwright agent add NAME --type ${type} --command LINE\``;
    if (adapter) return sentence(`The ${name} agent needs a shell line; ${lineRemedy}.`);
    const aliases = present.filter(({ enabled }) => enabled).map(({ alias }) => alias);
    const remedy = aliases.length > 0 ? `use one of ${aliases.join(', ')}` : 'add it with `pullwright agent add`';
    return sentence(`There is no agent "${name}"; ${remedy}.`);
  }
}
