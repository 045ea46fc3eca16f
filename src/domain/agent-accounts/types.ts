import type { Launch, LaunchRequest } from '../../adapters/agents/index.js';
import type { ModelUpstream } from '../../adapters/gateway/index.js';
import type { AgentAccount, AgentAccountInput, AgentTypeInfo, Billing, Finding } from '../../contract/index.js';
import type { KnownSecret } from '../../platform/secrets/index.js';

export interface Routing {
  /** An alias. */
  agent: string;
  /** Null leaves the choice to the CLI. */
  model: string | null;
}

/** An alias, or a one-off shell line for the `command` type. */
export interface AgentChoice {
  agent: string;
  command?: string;
  /** The run's model. An agent with several providers picks its key or its login by it. */
  model?: string | null;
}

export interface AgentUpstream extends ModelUpstream {
  /** The address is from the agent's variables, and so as the sandbox would see it. */
  isAddressOfVariable?: boolean;
}

/** What the pipeline must know before it spends anything on a run. */
export interface AgentProfile {
  alias: string;
  type: string;
  billing: Billing;
  /** Its variables hold a key for the programs that it runs, which the caps on keys bind whatever `billing` is. */
  hasKeyForTools: boolean;
  /** The names of providers' keys among its variables whose use neither the gateway nor its CLI reports. */
  unseenKeys: string[];
  /** The run's model, under the name that its price has. Null when the CLI chooses. */
  billedModel: string | null;
  /** Equal for agents that share a key or a login, and so a usage limit. Reveals neither. */
  accountKey: string;
  /** Its login cannot be refreshed by two runs at once. */
  exclusive: boolean;
  fallback: Routing | null;
  /** The file in its home for the repository's instructions; null if they go in the prompt. */
  instructionsFile: string | null;
  /** Its CLI can go on in an earlier session. */
  resumesSessions: boolean;
  /** The repository's folders whose skills its CLI lists itself. */
  skillFolders: string[];
  /** The repository's folders that its CLI must see as empty. */
  pluginFolders: string[];
  timeoutMs: number;
  /** For a side question, such as which files matter; 0 if it is never asked one. */
  analysisTimeoutMs: number;
}

/** An agent made ready for one run. */
export interface OpenAgent extends AgentProfile {
  programs: string[];
  image: string | null;
  /** What the CLI must reach in restricted mode. */
  hosts: string[];
  /** What, in its home, a later run needs to resume the CLI's session. */
  sessionPaths: string[];
  /** A CLI that has none of its own talks to its provider itself, and is metered from its events. */
  upstreams: AgentUpstream[];
  /** What the CLI itself reports costs nothing. */
  isFree: boolean;
  /** The agent's `envVars`, without the keys that the gateway holds. `launch` includes them. */
  env: Record<string, string>;
  /** Keys, variables and login tokens, as they are now: a run may have refreshed its login. */
  secrets(): Promise<string[]>;
  launch(request: LaunchRequest): Launch;
  /** After the sandbox is closed: keeps a valid refreshed login, and nothing else. */
  close(): Promise<void>;
}

/** What one machine has for an agent, from the least to the best. `free` runs without key or login. */
export const readinessLevels = ['no_cli', 'nothing', 'free', 'key', 'login'] as const;
export type Readiness = (typeof readinessLevels)[number];

export interface Accounts {
  /** Configured agents, then those found on this machine. Secret values are `[REDACTED]`. */
  list(): Promise<AgentAccount[]>;
  types(): AgentTypeInfo[];
  replaceAll(agents: AgentAccountInput[]): Promise<AgentAccount[]>;
  add(agent: AgentAccountInput): Promise<AgentAccount>;
  /** Changes the given fields. A discovered agent becomes a configured one. */
  update(alias: string, changes: Partial<AgentAccountInput>): Promise<AgentAccount>;
  remove(alias: string): Promise<void>;
  /** `agent` is an alias or a type; `model` a short name or any id. Without either, `usual` holds while it exists. Throws `unknown_agent`. */
  route(choice: { agent?: string | null; model?: string | null }, usual?: Routing | null): Promise<Routing>;
  /** What follows `llm-` in a label. Throws `unknown_agent` or `unknown_model`, naming the labels that work. */
  routeLabel(name: string): Promise<Routing>;
  /** Throws `unknown_agent`, or `agent_unavailable` when it has neither key nor login. */
  profile(choice: AgentChoice): Promise<AgentProfile>;
  /** Why the agent cannot run, if it cannot. Unlike `profile`, right in a process that leaves tasks to others. */
  obstacle(choice: AgentChoice): Promise<string | null>;
  takesExtensions(choice: AgentChoice): Promise<boolean>;
  /** Puts a private copy of the login into `home`, the host folder that becomes the sandbox's home. */
  open(choice: AgentChoice, home: string): Promise<OpenAgent>;
  /** Every agent's keys, secret variables and login tokens. */
  secrets(): Promise<KnownSecret[]>;
  /** By alias, what this machine has for each agent. */
  readiness(): Promise<Map<string, Readiness>>;
  diagnose(): Promise<Finding[]>;
}
