import { createPrivateKey } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { messageOf, PullwrightError } from '../../../contract/index.js';
import { Api, type ApiOptions, type Credentials } from '../rest/api.js';
import { refusedWith } from '../rest/failures.js';
import { loadOctokit } from '../rest/octokit.js';
import { remember } from '../rest/remember.js';

export interface AppIdentity {
  appId: string;
  /** One of the two. */
  key?: string;
  keyPath?: string;
  installationId: string;
}

type Permissions = Record<string, string | undefined>;

interface InstallationToken {
  token: string;
  expires_at: string;
  permissions?: Permissions;
}

/** A token that is handed out lasts at least this long, enough for a slow clone or push. */
const RENEW_BEFORE_MS = 10 * 60_000;
const READABLE = ['contents', 'metadata', 'issues', 'pull_requests'];

async function readKey({ key, keyPath = '' }: AppIdentity): Promise<string> {
  try {
    const pem = key ?? new TextDecoder().decode(await readFile(keyPath));
    return createPrivateKey(pem).export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch (error) {
    const message = `${key ? 'GH_PRIVATE_KEY' : keyPath} is not a readable private key (${messageOf(error)}); set GH_PRIVATE_KEY_PATH to the .pem file from the App's settings.`;
    throw new PullwrightError('invalid_config', message);
  }
}

/** A GitHub App's installation, whose token lasts an hour and is renewed whenever it is asked for late. */
export class Installation implements Credentials {
  private readonly api: Api;
  private current: InstallationToken | null = null;
  private renewal: Promise<InstallationToken> | null = null;

  constructor(
    private readonly identity: AppIdentity,
    options: Omit<ApiOptions, 'credentials'>,
    private readonly onSecret: (value: string) => void,
  ) {
    const app = remember(async () => {
      const { App, Octokit } = await loadOctokit();
      return new App({ appId: identity.appId, privateKey: await readKey(identity), Octokit });
    });
    const token = async () => ((await (await app()).octokit.auth({ type: 'app' })) as { token: string }).token;
    const wording = { ...options.wording, credentials: "GH_APP_ID, GH_PRIVATE_KEY_PATH and this machine's clock" };
    this.api = new Api({ ...options, wording, credentials: { token } });
  }

  async token(): Promise<string> {
    return (await this.fresh()).token;
  }

  forget(token: string): void {
    if (this.current?.token === token) this.current = null;
  }

  async permissions(): Promise<Permissions> {
    return (await this.fresh()).permissions ?? {};
  }

  async botLogin(): Promise<string> {
    return `${(await this.api.get<{ slug: string }>('/app')).slug}[bot]`;
  }

  /** Our token reads any public repository, so being able to read one says nothing. */
  async covers(owner: string, repo: string): Promise<boolean> {
    const found = await this.api.find<{ id: number }>('/repos/{owner}/{repo}/installation', { owner, repo });
    return String(found?.id) === this.identity.installationId;
  }

  async readOnlyToken(repository: string): Promise<string> {
    const granted = await this.permissions();
    // Never empty: a token asked for with no permissions gets them all.
    const names = READABLE.filter((name) => name === 'metadata' || granted[name]);
    const permissions = Object.fromEntries(names.map((name) => [name, 'read']));
    return (await this.mint({ repositories: [repository], permissions })).token;
  }

  private async fresh(): Promise<InstallationToken> {
    if (this.current && Date.parse(this.current.expires_at) - Date.now() > RENEW_BEFORE_MS) return this.current;
    this.renewal ??= this.mint({}).finally(() => {
      this.renewal = null;
    });
    this.current = await this.renewal;
    return this.current;
  }

  private async mint(narrowing: object): Promise<InstallationToken> {
    const { installationId } = this.identity;
    try {
      const route = 'POST /app/installations/{installation_id}/access_tokens';
      const { data } = await this.api.exchange(route, { installation_id: installationId, ...narrowing });
      const minted = data as InstallationToken;
      this.onSecret(minted.token);
      return minted;
    } catch (error) {
      if (!refusedWith(error, 403, 404)) throw error;
      const message = `GitHub gives no token for installation ${installationId} (${error.detail}); check GH_INSTALLATION_ID, and that the App is installed and not suspended.`;
      throw new PullwrightError('forge_unauthorized', message);
    }
  }
}
