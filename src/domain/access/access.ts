import type { Environment } from '../../platform/config/index.js';
import type { Database } from '../../platform/database/index.js';
import { createHttpClient } from '../../platform/http/index.js';
import { limitFailures } from './attempts.js';
import { createAudit } from './audit.js';
import { createAuthority } from './authority.js';
import { oauthVariables } from './connection.js';
import type { Connections } from './connections.js';
import { bootstrapVariables, type ForgeAccount, signInAs } from './forge-accounts.js';
import { createGitHubAppFlow } from './github-app.js';
import { createLinks } from './links.js';
import { createMembers } from './members.js';
import { createSessions } from './sessions.js';
import { createTokens } from './tokens.js';

export const accessVariables = { ...bootstrapVariables, ...oauthVariables };

export type Access = ReturnType<typeof createAccess>;

export function createAccess(parts: { db: Database; environment: Environment; connections: Connections }) {
  const { db, environment, connections } = parts;
  const bootstrapNames = environment.read(bootstrapVariables).PROPR_ADMIN_USERS;
  return {
    ...createAuthority(db),
    members: createMembers(db),
    sessions: createSessions(db),
    tokens: createTokens(db),
    links: createLinks(db),
    audit: createAudit(db),
    githubApp: createGitHubAppFlow(db, connections, createHttpClient(environment)),
    limitFailures: <Result>(client: string, attempt: () => Promise<Result>) => limitFailures(db, client, attempt),
    async signInAs(account: ForgeAccount, memberId: string | undefined) {
      const onlyForge = (await connections.withSignIn()).length === 1;
      return signInAs(db, account, { memberId, bootstrapNames, onlyForge });
    },
  };
}
