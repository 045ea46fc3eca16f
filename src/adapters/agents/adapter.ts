import type { Billing } from '../../contract/index.js';
import type { Environment, Variables } from '../../platform/config/index.js';
import type { ModelProtocol } from '../gateway/index.js';
import type { Launch, LaunchRequest } from './types.js';

/** One line of the registry. */
export interface AgentType {
  /** Also the name of its folder. */
  name: string;
  variables: Variables;
  configure(environment: Environment): AgentAdapter;
}

/** All that the rest of the service knows about one CLI. */
export interface AgentAdapter {
  /** Null when each account brings its own shell line. */
  cli: { title: string; program: string; installCommand: string } | null;
  /** Of a type that has no CLI. Default: "Shell command". */
  title?: string;
  /** Model id to the short name used in labels. */
  models: Record<string, string>;
  defaultModel: string | null;
  /** The name under which a model's tokens are priced, where that is not its id. */
  billedModel?(model: string): string;
  /** Whether the CLI's maker serves this model at no charge. */
  isFreeModel?(model: string): boolean;
  /** The reasoning levels that it takes, weakest first. */
  efforts: string[];
  /** What it must reach when it talks to its provider itself. */
  hosts: string[];
  /** The file in its home whose text it keeps for a whole session. Without one, the prompt has the instructions. */
  instructionsFile?: string;
  /** The repository's folders whose skills it lists to the model itself, as it is launched here. */
  skillFolders?: string[];
  /** The repository's folders whose code it would load, whatever it is told. It sees them as empty. */
  pluginFolders?: string[];
  /** It is known to see `mcpServers` and no others. */
  takesExtensions?: boolean;
  /** Where, in its home, it keeps what resuming a session needs. Never its login. Empty if it cannot resume. */
  sessionPaths: string[];
  /** In their place, for a type whose accounts name them among their `envVars`. */
  ownSessionPaths?(env: Record<string, string>): string[];
  timeoutMs: number;
  /** How long a side question, such as which files matter, may take; 0 if it is never asked one. Default: `timeoutMs`. */
  analysisTimeoutMs?: number;
  /** What it can speak through the model gateway, the usual one first. */
  protocols: ModelProtocol[];
  /** The providers whose keys in the service's environment may serve this model. */
  serviceProtocols(model: string | null): ModelProtocol[];
  /** A subscription's token from the service's environment, for its usual protocol when that has no key. */
  subscriptionToken?: string;
  needsCredentials: boolean;
  /** How a run is billed if this variable, among an account's `envVars`, lets the CLI reach a provider itself. */
  billingOfVariable(name: string, model: string | null): Billing | null;
  /** Its own configuration says which provider a key among the `envVars` is for, so the gateway cannot take it. */
  keepsVariableKeys?: boolean;
  login: LoginSpec | null;
  launch(request: LaunchRequest, context: LaunchContext): Launch;
}

export interface LaunchContext {
  /** The account's shell line. */
  command: string | null;
  /** The account's `envVars`. */
  env: Record<string, string>;
  /** The endpoints lead to the account's own provider, whatever the model is called. */
  ownProvider: boolean;
  /** The host folder that is the sandbox's home. */
  home: string;
}

export interface LoginFile {
  /** On the host. */
  source: string;
  /** Relative to the sandbox's home. */
  target: string;
}

export interface LoginFacts {
  billing: Billing;
  /** Using its refresh token spends it, so two copies cannot both stay valid. */
  rotates: boolean;
  secrets: string[];
}

/** Three versions of a credential file. */
export interface LoginVersions {
  /** What the run got. */
  given: string;
  /** What is in the run's copy now. Untrusted. */
  left: string;
  /** What is on the host now. */
  current: string;
}

export interface LoginSpec {
  /** Where this machine's own login is. */
  hostDir: string;
  /** The first of `credentials` that holds a login is used. */
  files(dir: string, env: Record<string, string>): { credentials: LoginFile[]; config: LoginFile[] };
  /** Null when the text holds no login. */
  inspect(text: string): LoginFacts | null;
  /** `current` with the run's new tokens; null when there are none, they are not valid, or the host has others by now. */
  refresh(versions: LoginVersions): string | null;
  /** Whether this machine's login, not a key of the service, serves a model when there are both. */
  preferredFor?(model: string | null): boolean;
  /** What the user must have done before logging in, as a sentence. */
  prerequisite?: string;
  /** Logs in on a terminal, with no local browser, into that folder. */
  command(dir: string): { argv: [string, ...string[]]; env: Record<string, string> };
}
