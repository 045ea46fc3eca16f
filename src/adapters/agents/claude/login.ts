import { join } from 'node:path';
import type { LoginSpec } from '../adapter.js';
import { count, isToken, object, parseObject } from '../json.js';

const oauthOf = (file: string) => object(parseObject(file)?.claudeAiOauth);

export const claudeLogin = (hostDir: string): LoginSpec => ({
  hostDir,
  files: (dir) => ({
    credentials: [{ source: join(dir, '.credentials.json'), target: '.claude/.credentials.json' }],
    config: [],
  }),
  inspect(file) {
    const { accessToken, refreshToken } = oauthOf(file);
    if (!isToken(accessToken)) return null;
    const mcpTokens = Object.values(object(parseObject(file)?.mcpOAuth))
      .map(object)
      .flatMap((server) => [server.accessToken, server.refreshToken]);
    const secrets = [accessToken, refreshToken, ...mcpTokens].filter(isToken);
    return { billing: 'subscription', rotates: isToken(refreshToken), secrets };
  },
  // The tokens are opaque and the file names no account, so the plan is all that can be compared.
  refresh(versions) {
    const [given, left, current] = [oauthOf(versions.given), oauthOf(versions.left), oauthOf(versions.current)];
    const { accessToken, refreshToken, expiresAt } = left;
    const samePlan = !given.subscriptionType || left.subscriptionType === given.subscriptionType;
    if (!isToken(accessToken) || !isToken(refreshToken) || !samePlan) return null;
    if (count(expiresAt) <= count(given.expiresAt) || current.accessToken !== given.accessToken) return null;
    const claudeAiOauth = { ...current, accessToken, refreshToken, expiresAt };
    return JSON.stringify({ ...parseObject(versions.current), claudeAiOauth });
  },
  command: (dir) => ({ argv: ['claude', 'auth', 'login'], env: { CLAUDE_CONFIG_DIR: dir } }),
});
