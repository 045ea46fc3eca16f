import { join } from 'node:path';
import type { LoginSpec } from '../adapter.js';
import { isToken, object, parseObject, text } from '../json.js';
import { ownerOf } from '../jwt.js';

const tokensOf = (file: string) => object(parseObject(file)?.tokens);

export const codexLogin = (hostDir: string, withConfig: boolean): LoginSpec => ({
  hostDir,
  files: (dir) => ({
    credentials: [{ source: join(dir, 'auth.json'), target: '.codex/auth.json' }],
    config: withConfig ? [{ source: join(dir, 'config.toml'), target: '.codex/config.toml' }] : [],
  }),
  inspect(file) {
    const { OPENAI_API_KEY: key, auth_mode: mode } = object(parseObject(file));
    const { id_token, access_token, refresh_token } = tokensOf(file);
    const secrets = [key, id_token, access_token, refresh_token].filter(isToken);
    if (isToken(key) && mode !== 'chatgpt') return { billing: 'key', rotates: false, secrets };
    return isToken(access_token) ? { billing: 'subscription', rotates: isToken(refresh_token), secrets } : null;
  },
  refresh(versions) {
    const [given, left, current] = [tokensOf(versions.given), tokensOf(versions.left), tokensOf(versions.current)];
    const { id_token, access_token, refresh_token } = left;
    if (![id_token, access_token, refresh_token].every(isToken) || access_token === given.access_token) return null;
    const sameAccount =
      left.account_id === given.account_id &&
      ownerOf(id_token) === ownerOf(given.id_token) &&
      ownerOf(access_token) === ownerOf(given.access_token);
    const refreshedAt = text(parseObject(versions.left)?.last_refresh);
    if (!sameAccount || !/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(refreshedAt)) return null;
    if (current.access_token !== given.access_token) return null;
    const tokens = { ...current, id_token, access_token, refresh_token };
    return JSON.stringify({ ...parseObject(versions.current), tokens, last_refresh: refreshedAt }, null, 2);
  },
  prerequisite:
    'First turn on "Enable device code authorization for Codex" in ChatGPT, under Settings, Security; in a workspace, its administrator does.',
  command: (dir) => ({
    argv: ['codex', 'login', '--device-auth', '--config', 'cli_auth_credentials_store="file"'],
    env: { CODEX_HOME: dir },
  }),
});
