import { PullwrightError } from '../../../contract/index.js';
import type { OAuthClient, SignIn } from '../types.js';
import { Api, type ApiOptions } from './api.js';
import { unreachable } from './failures.js';

const HUB_PATHS = { authorize: '/login/oauth/authorize', token: '/login/oauth/access_token' };

interface Provider {
  webUrl: string;
  paths?: typeof HUB_PATHS;
  scope: string;
  options: Omit<ApiOptions, 'credentials'>;
  onSecret(value: string): void;
}

interface Grant {
  access_token?: string;
  error?: string;
  error_description?: string;
}

interface Profile {
  id: number;
  login?: string;
  /** GitLab's word for it. */
  username?: string;
  name?: string | null;
  full_name?: string;
  avatar_url?: string;
}

/** The authorization code flow with PKCE. */
export function oauthSignIn(
  { webUrl, paths = HUB_PATHS, scope, options, onSecret }: Provider,
  client: OAuthClient,
): SignIn {
  const identity = { client_id: client.clientId, redirect_uri: client.redirectUri };

  async function redeem(code: string, codeVerifier: string): Promise<Grant> {
    const secrets = { client_secret: client.clientSecret, code, code_verifier: codeVerifier };
    try {
      const response = await options.http(`${webUrl}${paths.token}`, {
        method: 'POST',
        headers: { accept: 'application/json' },
        body: new URLSearchParams({ ...identity, ...secrets, grant_type: 'authorization_code' }),
        signal: AbortSignal.timeout(options.timeoutMs),
      });
      if (response.status >= 500) throw new Error(`HTTP ${response.status}`);
      return (await response.json()) as Grant;
    } catch (error) {
      throw unreachable(options.wording, webUrl, error);
    }
  }

  return {
    authorizeUrl({ state, codeChallenge }) {
      const challenge = { code_challenge: codeChallenge, code_challenge_method: 'S256' };
      const query = new URLSearchParams({ ...identity, response_type: 'code', scope, state, ...challenge });
      return `${webUrl}${paths.authorize}?${query}`;
    },
    async identify({ code, codeVerifier }) {
      // GitHub answers a bad code with 200.
      const { access_token: token, error, error_description: reason = error } = await redeem(code, codeVerifier);
      if (!token) {
        const message = `${options.wording.forge} refused the sign-in (${reason}); try again, and check the OAuth client's id and secret.`;
        throw new PullwrightError('unauthenticated', message);
      }
      onSecret(token);
      const wording = { ...options.wording, credentials: 'the OAuth client', permissions: 'access to profiles' };
      const api = new Api({ ...options, wording, credentials: { token: async () => token } });
      const { id, username = '', login = username, name, full_name, avatar_url } = await api.get<Profile>('/user');
      return { id, login, name: name || full_name || null, avatarUrl: avatar_url || null };
    },
  };
}
