import type { Context } from 'hono';
import type { Git } from '../../adapters/git/index.js';
import type { CheckedInputOf, Finding, OperationName, OutputOf, RawRouteName } from '../../contract/index.js';
import type { Access, Caller, Connections } from '../../domain/access/index.js';
import type { Accounts, LoginSessions } from '../../domain/agent-accounts/index.js';
import type { Extensions } from '../../domain/extensions/index.js';
import type { Inbox, InboxWebhook } from '../../domain/inbox/index.js';
import type { Notes } from '../../domain/notes/index.js';
import type { Repos } from '../../domain/repositories/index.js';
import type { Search } from '../../domain/search/index.js';
import type { Settings } from '../../domain/settings/index.js';
import type { Artifacts } from '../../engine/artifacts/index.js';
import type { Messages } from '../../engine/conversation/index.js';
import type { Holds } from '../../engine/holds/index.js';
import type { Logs } from '../../engine/logs/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { WorkItems } from '../../engine/work-items/index.js';
import type { Automations } from '../../features/automations/index.js';
import type { Goals } from '../../features/goals/index.js';
import type { Imports } from '../../features/imports/index.js';
import type { Plans } from '../../features/plans/index.js';
import type { Replays } from '../../features/replay/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Database, DatabaseHealth } from '../../platform/database/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Intake } from '../intake/index.js';
import type { LiveCheck } from '../live-check/index.js';
import type { Visit } from './visit.js';

export interface ApiParts {
  db: Database;
  health: DatabaseHealth;
  access: Access;
  connections: Connections;
  loginSessions: LoginSessions;
  inboxWebhook: InboxWebhook;
  /** Ends the event streams. */
  stopping?: AbortSignal;
  git: Git;
  environment: Environment;
  logger: Logger;
  redactor: Redactor;
  tasks: Tasks;
  workItems: WorkItems;
  artifacts: Artifacts;
  messages: Messages;
  notes: Notes;
  holds: Holds;
  intake: Intake;
  repos: Repos;
  accounts: Accounts;
  settings: Settings;
  inbox: Inbox;
  logs: Logs;
  extensions: Extensions;
  search: Search;
  imports: Imports;
  plans: Plans;
  goals: Goals;
  replays: Replays;
  automations: Automations;
  /** Workers that do not share this disk run the tasks. */
  leavesTasksToOthers: boolean;
  diagnose(): Promise<Finding[]>;
  checkLive: LiveCheck;
}

/** The caller's permission and the input are checked before it runs. */
export type Handlers = {
  [Name in OperationName]: (input: CheckedInputOf<Name>, caller: Caller, visit: Visit) => Promise<OutputOf<Name>>;
};

/** What a hand-written route may do with its request. */
export interface Exchange {
  visit: Visit;
  /** The caller as they are by now. */
  authenticate(): Promise<Caller | null>;
  /** Checks the fields and runs an operation as the caller, who must have been admitted to it. */
  perform(name: OperationName, fields: Record<string, unknown>): Promise<unknown>;
}

export type RawHandlers = Record<
  RawRouteName,
  (context: Context, caller: Caller, exchange: Exchange) => Promise<Response>
>;
