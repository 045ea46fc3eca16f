import {
  type CheckedInputOf,
  type OperationName,
  type OutputOf,
  type Permission,
  PullwrightError,
  type Route,
} from '../../contract/index.js';

export interface Caller {
  /** Empty for an anonymous caller of a public route. */
  memberId: string;
  name?: string;
  /** Their name on the forge, if they have one. */
  login?: string;
  permissions: readonly Permission[];
  /** The repositories that they may see. Absent means all. */
  repositoryIds?: string[];
  /** The API tokens and administrators that their access ends with. So does any credential that they make. */
  sources?: string[];
  /** For an automation's agent, which reaches only the MCP server. */
  tools?: ToolRules;
}

type Fields = Record<string, unknown>;

export interface ToolRules {
  offers(name: OperationName): boolean;
  /** Stands between a tool call and its operation. */
  call(
    name: OperationName,
    fields: Fields,
    perform: (name: OperationName, fields: Fields) => Promise<unknown>,
  ): Promise<unknown>;
}

/** What a feature's handler may ask of its request. */
export interface RequestFacts {
  isMcp: boolean;
  markAccepted(): void;
}

/** A feature's part of the API. The caller's permission and the input are checked before a handler runs. */
export type FeatureHandlers = {
  [Name in OperationName]?: (
    input: CheckedInputOf<Name>,
    caller: Caller,
    request: RequestFacts,
  ) => Promise<OutputOf<Name>>;
};

/** Null when the request carries no valid credential. */
export type Authenticate = (request: Request) => Promise<Caller | null>;

const anonymous: Caller = { memberId: '', permissions: [], repositoryIds: [] };

/** The caller, if they may use a route with this permission. */
export function admit(caller: Caller | null, permission: Route['permission']): Caller {
  if (permission === 'public') return caller ?? anonymous;
  if (!caller) {
    throw new PullwrightError(
      'unauthenticated',
      'The token or session is missing or wrong; sign in, send a valid token as "Authorization: Bearer", or set PROPR_API_TOKEN for the CLI.',
    );
  }
  requirePermission(caller, permission);
  return caller;
}

export function requirePermission(caller: Caller, permission: Permission): void {
  if (caller.permissions.includes(permission)) return;
  throw new PullwrightError('forbidden', `This needs the permission ${permission}; ask an administrator.`);
}

/** How a caller is named to other people. */
export const callerName = ({ login, name }: Caller) => login ?? name ?? 'The owner';

export function canSee(caller: Caller, repositoryId: string): boolean {
  return caller.repositoryIds?.includes(repositoryId) ?? true;
}
