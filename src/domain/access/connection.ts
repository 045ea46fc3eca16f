import { forgeVariables, githubAddresses } from '../../adapters/forges/index.js';
import type { HostedForge } from '../../contract/index.js';
import { type Environment, variable } from '../../platform/config/index.js';

export const oauthVariables = {
  GH_OAUTH_CLIENT_ID: variable.optional('The OAuth client through which people sign in with GitHub.'),
  GH_OAUTH_CLIENT_SECRET: variable.secret("That client's secret."),
  GITEA_OAUTH_CLIENT_ID: variable.optional('The OAuth client through which people sign in with Gitea or Forgejo.'),
  GITEA_OAUTH_CLIENT_SECRET: variable.secret("That client's secret."),
  GITLAB_OAUTH_CLIENT_ID: variable.optional('The OAuth client through which people sign in with GitLab.'),
  GITLAB_OAUTH_CLIENT_SECRET: variable.secret("That client's secret."),
};

/** What an administrator gave for one forge. All of it belongs to the forge at `url`. */
export interface StoredConnection {
  url: string;
  token?: string;
  client?: { clientId: string; clientSecret: string };
  app?: { id: string; key: string; installUrl: string; installationId?: string };
}

const kinds = {
  github: {
    url: 'GITHUB_API_URL',
    token: 'GH_TOKEN',
    credentials: ['GH_TOKEN', 'GH_APP_ID', 'GH_PRIVATE_KEY_PATH', 'GH_PRIVATE_KEY', 'GH_INSTALLATION_ID'],
    client: ['GH_OAUTH_CLIENT_ID', 'GH_OAUTH_CLIENT_SECRET'],
    canonical: (url: string) => githubAddresses(url).apiUrl,
  },
  gitea: {
    url: 'GITEA_URL',
    token: 'GITEA_TOKEN',
    credentials: ['GITEA_TOKEN'],
    client: ['GITEA_OAUTH_CLIENT_ID', 'GITEA_OAUTH_CLIENT_SECRET'],
    canonical: (url: string) => url.replace(/\/api\/v1$/, ''),
  },
  gitlab: {
    url: 'GITLAB_URL',
    token: 'GITLAB_TOKEN',
    credentials: ['GITLAB_TOKEN'],
    client: ['GITLAB_OAUTH_CLIENT_ID', 'GITLAB_OAUTH_CLIENT_SECRET'],
    canonical: (url: string) => url.replace(/\/api\/v4$/, ''),
  },
} as const;

/** Undefined for a text that is no plain http or https address. */
export function canonicalUrl(forge: HostedForge, text: string | undefined): string | undefined {
  const url = forgeVariables[kinds[forge].url].schema.safeParse(text?.trim() || undefined).data;
  return url && kinds[forge].canonical(url);
}

export type Connection = ReturnType<typeof resolveConnection>;

/** Lays the environment over what is stored. A secret never goes to an address other than the one it came with. */
export function resolveConnection(environment: Environment, forge: HostedForge, saved: StoredConnection | undefined) {
  const kind = kinds[forge];
  const given = (name: string) => environment.raw[name]?.trim() || undefined;
  const [clientId, clientSecret] = kind.client.map(given);
  const ownClient = clientId && clientSecret ? { clientId, clientSecret } : undefined;
  const ownCredentials = kind.credentials.some(given);
  const urlIsFixed = Boolean(given(kind.url) || ownCredentials || ownClient);
  const url = (urlIsFixed ? undefined : saved?.url) ?? canonicalUrl(forge, given(kind.url));
  const stored = saved?.url === url ? saved : undefined;
  const app = stored?.app?.installationId ? stored.app : undefined;
  const storedCredentials = {
    [kind.token]: stored?.token,
    ...(app && { GH_APP_ID: app.id, GH_PRIVATE_KEY: app.key, GH_INSTALLATION_ID: app.installationId }),
  };
  return {
    forge,
    url,
    urlIsFixed,
    stored,
    client: ownClient ?? stored?.client,
    credentials: sourceOf(ownCredentials, app ?? stored?.token),
    signIn: sourceOf(ownClient, stored?.client),
    /** What the forge's adapter reads, in addition to the environment. */
    variables: { [kind.url]: url, ...(!ownCredentials && storedCredentials) },
  };
}

function sourceOf(inEnvironment: unknown, stored: unknown): 'environment' | 'stored' | null {
  if (inEnvironment) return 'environment';
  return stored ? 'stored' : null;
}
