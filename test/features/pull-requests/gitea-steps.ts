import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../support/temp.js';

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==',
  'base64',
);

/** Gitea trusts a key only once its owner has signed a challenge with it, and only its pages offer that. */
export async function giveTheBotAKey(gitea) {
  const key = join(tempDir(), 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const added = { title: 'signing', key: readFileSync(`${key}.pub`, 'utf8') };
  const { fingerprint } = await gitea.admin.api('POST', '/admin/users/bot/keys', added);
  const cookies = new Map();
  async function page(path: string, form?: object) {
    const response = await fetch(gitea.url + path, {
      redirect: 'manual',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
      ...(form && { method: 'POST', body: new URLSearchParams({ ...form, _csrf: cookies.get('_csrf') }) }),
    });
    for (const line of response.headers.getSetCookie()) cookies.set(...(line.split(/[=;]/) as [string, string]));
    return response.text();
  }
  await page('/user/login', { user_name: 'bot', password: gitea.bot.password });
  const settings = await page(`/user/settings/keys?verify_ssh=${encodeURIComponent(fingerprint)}`);
  const [, challenge] = /value="([0-9a-f]{64})"/.exec(settings);
  const sign = ['-q', '-Y', 'sign', '-n', 'gitea', '-f', key];
  const signature = execFileSync('ssh-keygen', sign, { input: challenge, encoding: 'utf8' });
  await page('/user/settings/keys', {
    type: 'verify_ssh',
    title: 'none',
    content: added.key,
    fingerprint,
    signature,
  });
  return { PROPR_SIGNING_KEY: key, PROPR_GIT_EMAIL: 'bot@example.com' };
}

export async function attach(gitea, repo, path: string, name: string, content: Buffer) {
  const body = new FormData();
  body.set('attachment', new Blob([content]), name);
  const headers = { authorization: `token ${gitea.maintainer.token}` };
  const url = `${gitea.url}/api/v1/repos/${repo.fullName}/issues/${path}/assets`;
  return (await (await fetch(url, { method: 'POST', body, headers })).json()).uuid;
}
