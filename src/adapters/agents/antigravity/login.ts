import { basename, dirname, join } from 'node:path';
import type { LoginSpec } from '../adapter.js';
import { isToken, object, parseObject, text } from '../json.js';

const TOKEN_FILE = 'antigravity-cli/antigravity-oauth-token';

/** In an SSH session the CLI keeps its token in a file, not in the desktop's keyring, and opens no browser. */
export const FILE_LOGIN_ENV = { SSH_CONNECTION: '127.0.0.1 0 127.0.0.1 22', AGY_CLI_DISABLE_AUTO_UPDATE: 'true' };

const tokenOf = (file: string) => object(parseObject(file)?.token);

/** The CLI always uses `.gemini` in its home. */
const homeOf = (dir: string) => (['.gemini', '.antigravity'].includes(basename(dir)) ? dirname(dir) : dir);

export const antigravityLogin = (hostDir: string): LoginSpec => ({
  hostDir,
  files: (dir) => ({
    credentials: [join(homeOf(dir), '.gemini'), dir].map((folder) => ({
      source: join(folder, TOKEN_FILE),
      target: `.gemini/${TOKEN_FILE}`,
    })),
    config: [],
  }),
  inspect(file) {
    const { access_token, refresh_token } = tokenOf(file);
    const secrets = [access_token, refresh_token].filter(isToken);
    // Google's refresh tokens can be used again, so runs may share one.
    return secrets.length > 0 ? { billing: 'subscription', rotates: false, secrets } : null;
  },
  refresh(versions) {
    const [left, current] = [tokenOf(versions.left), tokenOf(versions.current)];
    const { access_token, expiry } = left;
    const isNewer = Date.parse(text(expiry)) > Date.parse(text(current.expiry));
    if (!isToken(access_token) || left.refresh_token !== current.refresh_token || !isNewer) return null;
    const token = { ...current, access_token, expiry: new Date(text(expiry)).toISOString() };
    return JSON.stringify({ ...parseObject(versions.current), token });
  },
  command: (dir) => ({ argv: ['agy'], env: { ...FILE_LOGIN_ENV, HOME: homeOf(dir) } }),
});
