import type { Context } from 'hono';
import type { Access, Connections } from '../access/index.js';
import type { Accounts, LoginSessions } from '../accounts/index.js';
import type { Automations } from '../automations/index.js';
import type { Environment, Logger } from '../config/index.js';
import type { Extensions } from '../extensions/index.js';
import type { Git } from '../git/index.js';
import type { Goals } from '../goals/index.js';
import type { Imports } from '../imports/index.js';
import type { Inbox, InboxWebhook } from '../inbox/index.js';
import type { Intake } from '../intake/index.js';
import type { Logs } from '../logs/index.js';
import type { CheckedInputOf, Finding, OperationName, OutputOf, RawRouteName } from '../model/index.js';
import type { Plans } from '../plans/index.js';
import type { Repos } from '../repos/index.js';
import type { Search } from '../search/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Settings } from '../settings/index.js';
import type { Database, DatabaseHealth } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';
import type { Caller } from './caller.js';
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
  automations: Automations;
  /** Workers that do not share this disk run the tasks. */
  leavesTasksToOthers: boolean;
  diagnose(): Promise<Finding[]>;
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
