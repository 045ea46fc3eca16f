import { z } from 'zod';
import { githubAddresses } from '../../adapters/forges/index.js';
import { messageOf, PullwrightError, rawRoutes } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { HttpClient } from '../../platform/http/index.js';
import type { Connections } from './connections.js';
import { issue, spend } from './credentials.js';

/** GitHub allows the whole flow an hour. */
const FLOW_LIFETIME_MS = 60 * 60_000;
const TIMEOUT_MS = 30_000;

const PERMISSIONS = {
  contents: 'write',
  issues: 'write',
  pull_requests: 'write',
  statuses: 'write',
  workflows: 'write',
  checks: 'read',
  actions: 'read',
  metadata: 'read',
};

const conversionSchema = z.object({
  id: z.number(),
  html_url: z.url({ protocol: /^https?$/ }),
  pem: z.string(),
  client_id: z.string(),
  client_secret: z.string(),
});

export const callbackUrl = (origin: string, forge: string) =>
  origin + rawRoutes.finishSignIn.path.replace(':forge', forge);

/** GitHub's manifest flow: the browser posts a manifest, comes back with a code, installs the App and comes back again. */
export function createGitHubAppFlow(db: Database, connections: Connections, http: HttpClient) {
  async function github() {
    const connection = (await connections.refresh()).github;
    if (connection.url && connection.credentials !== 'environment') return { ...connection, url: connection.url };
    throw new PullwrightError('conflict', "The service's environment has GitHub credentials; remove them there first.");
  }

  return {
    async start(memberId: string, origin: string, organization?: string) {
      const { webUrl } = githubAddresses((await github()).url);
      const { id, secret } = await issue(db, { kind: 'app_state', memberId, lifetimeMs: FLOW_LIFETIME_MS });
      const manifest = {
        // Names are unique on all of GitHub.
        name: `Pullwright ${id.slice(0, 6)}`,
        url: origin,
        redirect_url: origin + rawRoutes.finishGitHubApp.path,
        setup_url: origin + rawRoutes.installGitHubApp.path,
        callback_urls: [callbackUrl(origin, 'github')],
        public: false,
        default_permissions: PERMISSIONS,
      };
      const account = organization ? `/organizations/${organization}` : '';
      return { action: `${webUrl}${account}/settings/apps/new?state=${secret}`, manifest: JSON.stringify(manifest) };
    },

    /** Gives the address at which the new App is installed. */
    async finish(memberId: string, { code = '', state = '' }): Promise<string> {
      if ((await spend(db, ['app_state'], state))?.member_id !== memberId) {
        throw new PullwrightError('forbidden', 'You did not start this App here in the last hour; start again.');
      }
      const { url } = await github();
      const made = await convert(http, url, code);
      const app = { id: String(made.id), key: made.pem, installUrl: `${made.html_url}/installations/new` };
      const client = { clientId: made.client_id, clientSecret: made.client_secret };
      await connections.change('github', url, { app, client });
      return app.installUrl;
    },

    /** Anyone can write an id into an address, so it counts only once GitHub gives the App a token for it. */
    async install(installationId: string): Promise<void> {
      const { url, stored } = await github();
      if (!stored?.app) throw new PullwrightError('conflict', 'No GitHub App was made here; make one first.');
      const app = { ...stored.app, installationId };
      await connections.check('github', { url, app });
      await connections.change('github', url, { app, token: undefined });
    },
  };
}

async function convert(http: HttpClient, apiUrl: string, code: string) {
  try {
    const response = await http(`${apiUrl}/app-manifests/${encodeURIComponent(code)}/conversions`, {
      method: 'POST',
      headers: { accept: 'application/vnd.github+json' },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    return conversionSchema.parse(await response.json());
  } catch (error) {
    const remedy = 'delete the App on GitHub, and start again';
    throw new PullwrightError('forge_rejected', `GitHub did not hand over the App (${messageOf(error)}); ${remedy}.`);
  }
}
