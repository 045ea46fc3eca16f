import type { Server } from 'node:http';
import type { McpServer } from '../../adapters/agents/index.js';
import type { Gateway, NetworkPolicy } from '../../adapters/gateway/index.js';
import type { Git } from '../../adapters/git/index.js';
import type {
  CatalogItem,
  Concern,
  ExtensionProfile,
  ExtensionProfileInput,
  ExtensionSelection,
  Mount,
  Repository,
  SkillBundle,
  TaskEvent,
  TaskSummary,
  WorkItemKind,
} from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Redactor, Vault } from '../../platform/secrets/index.js';
import type { Authority } from '../access/index.js';
import type { Accounts, Routing } from '../agent-accounts/index.js';
import type { Repos } from '../repositories/index.js';
import type { ServerFailure } from './mcp/upstream.js';

/** What a profile's authority is bound to. */
export interface ProfiledTask extends TaskSummary {
  itemKind: WorkItemKind;
  input: Record<string, unknown>;
  overrides: object;
  effort: string | null;
  requestedBy: string | null;
}

export interface ExtensionsParts {
  db: Database;
  vault: Vault;
  environment: Environment;
  logger: Logger;
  access: Authority;
  accounts: Accounts;
  gateway: Gateway;
  git: Git;
  repos: Repos;
  tasks: {
    get(id: string, db?: Database): Promise<ProfiledTask>;
    events(id: string): Promise<TaskEvent[]>;
    record(id: string, type: string, data: Record<string, unknown>, db?: Database): Promise<void>;
  };
}

/** A member's choice of one revision for one task. */
export interface ExtensionRequest {
  selection: ExtensionSelection;
  /** Must be a durable administrator now, and again at each launch. */
  memberId: string | undefined;
  /** Without it, write servers are left out. False for a report phase. */
  allowWrite: boolean;
}

/** What is saved in a revision. Each call is refused with `forbidden` unless the actor is a durable administrator. */
export interface ExtensionsAdmin {
  profiles(): Promise<ExtensionProfile[]>;
  profile(id: string): Promise<ExtensionProfile>;
  /** Newest first; of a deleted profile too. */
  history(id: string): Promise<ExtensionProfile[]>;
  create(input: ExtensionProfileInput): Promise<ExtensionProfile>;
  /** Throws `conflict` unless `revision` is the current one. */
  save(id: string, revision: number, input: ExtensionProfileInput): Promise<ExtensionProfile>;
  replaceSecret(id: string, revision: number, server: string, token: string | null): Promise<ExtensionProfile>;
  remove(id: string): Promise<void>;
  check(id: string): Promise<{ name: string; reachable: boolean }[]>;
  catalog(): CatalogItem[];
  skills(): Promise<SkillBundle[]>;
  /** Throws `conflict` while a profile has it. */
  removeSkill(id: string): Promise<void>;
  /** The same files give the skill that is already stored. */
  importArchive(archive: Buffer, fileName: string | null): Promise<SkillBundle>;
  importFolder(repository: Repository, commit: string, directory: string): Promise<SkillBundle>;
}

export interface Extensions {
  /** Throws `forbidden` unless the member is a durable administrator. */
  administer(memberId: string | undefined): Promise<ExtensionsAdmin>;
  /** Throws what `seal` would for a task of this agent in this repository. For a saved choice, such as an automation's. */
  verify(request: ExtensionRequest, use: Routing & { repositoryId: string }): Promise<void>;
  /**
   * Refuses an agent that takes no profile. Call the result in the transaction that made the task: it checks the request,
   * and binds it to the task's input, requester, repository and routing, none of which may change afterwards.
   */
  sealer(request: ExtensionRequest, routing: Routing): Promise<(trx: Database, task: ProfiledTask) => Promise<void>>;
  /** A sealed task may not move to a fallback agent. */
  isSealed(taskId: string): Promise<boolean>;
  /** Before each launch. Null for a task that runs without; throws when its profile may no longer be used. */
  forLaunch(task: ProfiledTask): Promise<RunExtensions | null>;
  /** The values of the catalog's secret references. */
  secrets(): string[];
  /** Sweeps staging and abandoned grants, now and periodically. */
  start(): void;
  stop(): Promise<void>;
}

/** A checked profile, for one agent run. */
export interface RunExtensions {
  /** Stages what the sandbox mounts. `folder` is the run's private one. */
  open(run: { network: NetworkPolicy; redactor: Redactor; folder: string }): Promise<OpenExtensions>;
}

export interface OpenExtensions {
  mounts: Mount[];
  /** What the sandbox must have installed. */
  programs: string[];
  /** For every process of the sandbox. */
  env: Record<string, string>;
  /** The MCP gateway, to be served behind the run's socket. */
  gateway: Server;
  /** One for each HTTPS server that the agent tried and could not use. */
  failures(): { concern: Concern; denial: ServerFailure['denial'] }[];
  /** Given the gateway's address in the sandbox. `env` is for the agent alone. */
  forAgent(gatewayUrl: string): { servers: McpServer[]; env: Record<string, string>; prompt: string };
  /** The launch boundary: call it just before the sandbox is made, and again before anything runs in it. */
  admit(): Promise<void>;
  /** After the sandbox is gone: revokes the grant, records its traffic and removes the staging. Never rejects. */
  close(): Promise<void>;
}

/**
 * For exports, restores and resets. The tables `extension_instance_identity`, `extension_profiles`,
 * `extension_profile_revisions`, `extension_skill_bundles` and `extension_task_selections` hold no secret, and are only
 * valid together. What is named here must be left out: a selection without its authority runs without extensions.
 */
export const extensionCustody = {
  vaultDomains: { credentials: 'extension-credentials', authority: 'extension-authority' },
  grantTable: 'extension_run_grants',
} as const;
