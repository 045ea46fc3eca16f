import type { Context } from 'hono';
import type { Access } from '../access/index.js';
import type { Accounts } from '../accounts/index.js';
import type { Environment, Logger } from '../config/index.js';
import type { Extensions } from '../extensions/index.js';
import type { Inbox } from '../inbox/index.js';
import type { Intake } from '../intake/index.js';
import type { Logs } from '../logs/index.js';
import type { CheckedInputOf, Finding, OperationName, OutputOf, RawRouteName } from '../model/index.js';
import type { Repos } from '../repos/index.js';
import type { Search } from '../search/index.js';
import type { Redactor } from '../secrets/index.js';
import type { Settings } from '../settings/index.js';
import type { Database } from '../store/index.js';
import type { Tasks } from '../tasks/index.js';
import type { Caller } from './caller.js';

export interface ApiParts {
  db: Database;
  access: Access;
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
  diagnose(): Promise<Finding[]>;
}

/** A handler knows nothing of HTTP. The caller's permission and the input are checked before it runs. */
export type Handlers = {
  [Name in OperationName]: (input: CheckedInputOf<Name>, caller: Caller) => Promise<OutputOf<Name>>;
};

export type RawHandlers = Record<RawRouteName, (context: Context, caller: Caller) => Promise<Response>>;
