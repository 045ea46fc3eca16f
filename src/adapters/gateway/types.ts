import type { Server } from 'node:http';
import type { Socket } from 'node:net';
import type { PortForward, TokenCounts } from '../../contract/index.js';
import type { ServedPort } from '../sandboxes/index.js';

export interface NetworkPolicy {
  mode: 'open' | 'restricted';
  /** Hosts, `*.zone` and public addresses, each with an optional port. Only read in restricted mode. */
  allow: string[];
  /** The instance's own entries. Only the IP addresses among them open private, loopback and metadata addresses. */
  instanceAllow: string[];
}

export type ModelProtocol = 'anthropic' | 'openai' | 'mistral' | 'gemini';

export interface ModelUpstream {
  protocol: ModelProtocol;
  /** As the provider's own SDK reads it: Anthropic's and Gemini's without a version, OpenAI's and Mistral's with. */
  baseUrl: string;
  /** Null for a local model that needs none. An Anthropic subscription token is recognised and sent as one. */
  key: string | null;
  /** An Anthropic key that is sent as a bearer token, as `ANTHROPIC_AUTH_TOKEN` is. */
  isBearer?: boolean;
  /** The address is the agent's own, and not the service's. */
  isOwnAddress?: boolean;
  /** It serves the programs that the agent runs, and not the agent's CLI. */
  forTools?: boolean;
}

/** How the sandbox reaches an upstream. `baseUrl` has the same form as the upstream's. */
export interface ModelEndpoint {
  protocol: ModelProtocol;
  baseUrl: string;
  token: string;
}

/** What the gateway sees of a model's answer while it streams. */
export type ModelActivity =
  /** Progress that is neither text nor a tool call, such as reasoning. Keep-alive pings are not activity. */
  | { type: 'progress' }
  | { type: 'text'; text: string }
  /** An answer ended by asking for a tool, which the CLI now runs. */
  | { type: 'tool_requested' }
  /** The provider refused, or could not be reached (status null). `resetsAt` comes from a 429's headers or text. */
  | { type: 'refused'; status: number | null; resetsAt: number | null; outOfCredit?: true }
  /** `cutShort` is the provider's word for why it blocked or cut the answer, such as `SAFETY` or `length`. */
  | { type: 'answered'; cutShort?: string };

/** One call of a model, with all that its price depends on. */
export interface ModelCall {
  /** Null when a CLI did not say. */
  model: string | null;
  tokens: TokenCounts;
  /** The model that the answer names, which tells what a proxy's alias stands for. */
  servedModel?: string;
  serviceTier?: string;
  /** Anthropic's `speed` and `inference_geo`. */
  speed?: string;
  region?: string;
  /** The provider's address, which tells who sells the model. */
  baseUrl?: string;
  /** The provider is the agent's own, at a private address. */
  selfHosted?: boolean;
  /** The provider did not report all of `tokens`. */
  estimated?: boolean;
}

/** A request that was let through. */
export interface Admission {
  /** Called at most once, also when the answer is cut short, and awaited before its last bytes are passed on. */
  charge(call: ModelCall): Promise<void>;
  /** Called last. Frees what was reserved, if no charge has. */
  release(): Promise<void>;
  observe(activity: ModelActivity): void;
}

export interface ModelMeter {
  /**
   * Asked before each paid request, with the most that it is likely to use, and may hold it back until `signal` says that
   * its client has gone. A sentence refuses it.
   */
  admit(likely: ModelCall, upstream: ModelUpstream, signal: AbortSignal): Promise<Admission | string>;
}

export interface GatewaySpec {
  network: NetworkPolicy;
  /** Absent for checks, which get no provider access. */
  models?: { upstreams: ModelUpstream[]; meter: ModelMeter };
  /** The MCP gateway of a run with an extension profile. */
  mcp?: Server;
  portForwards: PortForward[];
  /** Addresses that the host's own variables name, by variable. They are reached as its package registries are. */
  mirrors?: Record<string, string>;
  /** Called the first time that each `host:port` is refused, for its name or, as `internal`, for its address. */
  onDenied(denial: { host: string; port: number; reason: string; internal?: true }): void;
  /** Asked before refusing a host, for entries that an administrator approved during the run. */
  approvedHosts(): Promise<string[]>;
  /** The instance's entries as they are by now, where they may change during the run. */
  instanceAllow?(): Promise<string[]>;
}

export interface RunGateway {
  ports: ServedPort[];
  /** Points every common tool at the proxy and at the host's package registries. */
  env: Record<string, string>;
  /** Files for tools that ignore variables, by path relative to the sandbox's home. */
  homeFiles: Record<string, string>;
  endpoints: ModelEndpoint[];
  /** Where the sandbox finds `mcp`, if there is one. */
  mcpUrl: string;
  /** How often so far a host or a forwarded port was denied or could not be reached. */
  failedConnections(): number;
  /**
   * From now on only the models can be reached, without the providers' tools for the web, and those of `ownHosts` that
   * serve no packages or source. Cuts every other connection.
   */
  seal(ownHosts: string[]): void;
  /** Cuts every connection, revokes the token and waits for the last `charge`. */
  close(): Promise<void>;
}

export interface EndpointAccess {
  /** As `capture` gave it. */
  network: NetworkPolicy;
  /** The only addresses that the name may have, which may be private ones. Without them, all must be public. */
  pinned?: string[];
  /** Closes the connection. */
  signal: AbortSignal;
  onResolved?(): void;
}

/** The worker's own connections to HTTPS addresses that an administrator typed in. */
export interface Endpoints {
  /** With the whole allowlist spelled out. */
  capture(policy: NetworkPolicy): NetworkPolicy;
  /** Throws `invalid_input` for a host that is seen to be private without DNS. */
  checkHost(url: URL): void;
  /** Resolves the name, checks every answer, dials one of them and verifies the name's certificate. Denies with `forbidden`. */
  connect(url: URL, access: EndpointAccess): Promise<Socket>;
}

export interface Gateway {
  endpoints: Endpoints;
  /** In restricted mode it adds the common hosts and the host's package registries to the allowlist. */
  open(spec: GatewaySpec): Promise<RunGateway>;
}

/** US dollars per million tokens. */
export interface ModelPrice {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** Every address of a host name. */
export type Resolver = (host: string) => Promise<string[]>;

/** Resolves once it is connected to the IP address. */
export type Dialer = (address: string, port: number) => Promise<Socket>;
