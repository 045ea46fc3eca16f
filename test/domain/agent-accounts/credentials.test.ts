import { chmodSync, lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { type Accounts, type AgentChoice, loginToAgent } from '../../../src/domain/agent-accounts/index.js';
import { tempDir } from '../../support/temp.js';
import { testAccounts, write } from './setup.js';

const jwt = (sub: string, n: number) => `head.${Buffer.from(JSON.stringify({ sub })).toString('base64url')}.sig${n}`;
const read = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
const filesIn = (dir: string) =>
  readdirSync(dir, { recursive: true, encoding: 'utf8' }).filter((path) => statSync(join(dir, path)).isFile());

/** Each CLI's login file after `n` refreshes. */
const logins = {
  claude: {
    file: '.claude/.credentials.json',
    at: (n: number, owner = 'max') => ({
      claudeAiOauth: {
        accessToken: `access-token-${n}`,
        refreshToken: `refresh-token-${n}`,
        expiresAt: n,
        subscriptionType: owner,
      },
    }),
  },
  codex: {
    file: '.codex/auth.json',
    at: (n: number, owner = 'me') => ({
      tokens: {
        id_token: jwt(owner, n),
        access_token: `access-token-${n}`,
        refresh_token: `refresh-token-${n}`,
        account_id: 'a',
      },
      last_refresh: `2026-01-0${n}T00:00:00Z`,
    }),
  },
  opencode: {
    file: '.local/share/opencode/auth.json',
    at: (n: number, owner = 'me') => ({
      openai: {
        type: 'oauth',
        access: `access-token-${n}`,
        refresh: `refresh-token-${n}`,
        expires: n,
        accountId: owner,
      },
    }),
  },
  antigravity: {
    file: '.gemini/antigravity-cli/antigravity-oauth-token',
    at: (n: number, owner = 'me') => ({
      token: {
        access_token: `access-token-${n}`,
        refresh_token: `refresh-of-${owner}`,
        expiry: `2026-01-0${n}T00:00:00.000Z`,
      },
    }),
  },
};
const { claude } = logins;

async function open(accounts: Accounts, choice: string | AgentChoice) {
  const home = tempDir();
  const agent = await accounts.open(typeof choice === 'string' ? { agent: choice } : choice, home);
  onTestFinished(() => agent.close());
  return { agent, home };
}

test.each(Object.entries(logins))("%s: a run's refresh is kept, and nothing else", async (type, { file, at }) => {
  const { accounts, home: host } = await testAccounts();
  const hostFile = write(join(host, file), at(1));
  write(join(dirname(hostFile), 'history.jsonl'), 'private');
  async function runLeaving(content: string | object, meanwhile = () => {}) {
    const { agent, home } = await open(accounts, type);
    expect(filesIn(home)).toEqual([file]);
    meanwhile();
    write(join(home, file), content);
    write(join(home, dirname(file), 'settings.json'), { hooks: {} });
    await agent.close();
    return agent;
  }

  for (const invalid of ['', '{"half', {}, at(2, 'someone-else')]) await runLeaving(invalid);
  expect(read(hostFile)).toEqual(at(1));

  const agent = await runLeaving({ ...at(2), planted: { type: 'wellknown', key: 'planted-key' } });
  expect(read(hostFile)).toEqual(at(2));
  expect(statSync(hostFile).mode & 0o777).toBe(0o600);
  expect(await agent.secrets()).toEqual(expect.arrayContaining(['access-token-1', 'access-token-2']));
  expect(await accounts.secrets()).toContainEqual({ value: 'access-token-2' });
  expect(agent).toMatchObject({ billing: 'subscription', exclusive: type !== 'antigravity', upstreams: [] });

  await runLeaving(at(3), () => write(hostFile, at(4)));
  expect(read(hostFile)).toEqual(at(4));
  expect(filesIn(dirname(hostFile))).toHaveLength(2);
});

test('a refresh is saved while the run goes on, and so is the next, to a login that is a link', async () => {
  const { accounts, home: host } = await testAccounts();
  const real = write(join(host, 'dotfiles/login'), `\uFEFF${JSON.stringify(claude.at(1))}\r\n`);
  mkdirSync(join(host, '.claude'));
  symlinkSync(real, join(host, claude.file));
  const { agent, home } = await open(accounts, 'claude');
  write(join(home, claude.file), claude.at(2));
  await expect.poll(() => readFileSync(real, 'utf8')).toContain('refresh-token-2');
  write(join(home, claude.file), claude.at(3));
  await agent.close();
  expect(read(real)).toEqual(claude.at(3));
  expect(lstatSync(join(host, claude.file)).isSymbolicLink()).toBe(true);
});

test('a refresh is kept beside the lock file that `codex login` leaves', async () => {
  const { accounts, home: host } = await testAccounts();
  const { file, at } = logins.codex;
  const hostFile = write(join(host, file), at(1));
  write(`${hostFile}.lock`, '');
  const { agent, home } = await open(accounts, 'codex');
  write(join(home, file), at(2));
  await agent.close();
  expect(read(hostFile)).toEqual(at(2));
});

test("a link in place of the copy does not bring in another account's login", async () => {
  const { accounts, home: host } = await testAccounts();
  const hostFile = write(join(host, claude.file), claude.at(1));
  const other = write(join(host, 'other/.credentials.json'), claude.at(2));
  const { agent, home } = await open(accounts, 'claude');
  rmSync(join(home, '.claude'), { recursive: true });
  symlinkSync(dirname(other), join(home, '.claude'));
  await agent.close();
  expect(read(hostFile)).toEqual(claude.at(1));
});

test("an agent's own credentials come first, then the service's key, then the machine's login", async () => {
  const { accounts, home: host } = await testAccounts({ ANTHROPIC_API_KEY: 'service-key' });
  write(join(host, claude.file), claude.at(1));
  await accounts.replaceAll([
    { alias: 'login', type: 'claude', configPath: join(host, '.claude') },
    { alias: 'same-login', type: 'claude', configPath: join(host, '.claude/') },
    { alias: 'variable', type: 'claude', envVars: { ANTHROPIC_API_KEY: 'variable-key' } },
    { alias: 'local', type: 'claude', providerUrl: 'http://localhost:11434/v1/' },
    { alias: 'token', type: 'claude', providerKey: 'sk-ant-oat01-dummy' },
  ]);
  const seen = async (alias: string) => {
    const { agent, home } = await open(accounts, alias);
    const endpoints = agent.upstreams.map(({ protocol }) => ({ protocol, baseUrl: 'http://gateway', token: 'token' }));
    const { env } = agent.launch({ prompt: '', model: null, effort: null, endpoints }).command;
    return [
      agent.billing,
      agent.upstreams.map(({ baseUrl, key }) => `${baseUrl} ${key}`),
      filesIn(home),
      env.ANTHROPIC_API_KEY,
    ];
  };
  expect(await seen('claude')).toEqual(['key', ['https://api.anthropic.com service-key'], [], 'token']);
  expect(await seen('login')).toEqual(['subscription', [], [claude.file], undefined]);
  expect(await seen('variable')).toEqual(['key', ['https://api.anthropic.com variable-key'], [], 'token']);
  expect(await seen('local')).toEqual(['key', ['http://localhost:11434 null'], [], 'token']);
  expect(await seen('token')).toEqual(['subscription', ['https://api.anthropic.com sk-ant-oat01-dummy'], [], 'token']);

  const keyOf = async (agent: string, model?: string) => (await accounts.profile({ agent, model })).accountKey;
  expect(await keyOf('login')).toBe(await keyOf('same-login'));
  expect(await keyOf('claude')).toBe(await keyOf('opencode', 'anthropic/claude-sonnet-5'));
  expect(await keyOf('claude')).not.toBe(await keyOf('login'));
});

test.each([
  [
    'codex',
    { CODEX_API_KEY: 'own-key', OPENAI_BASE_URL: 'http://proxy/v1' },
    { baseUrl: 'http://proxy/v1', isOwnAddress: true },
  ],
  ['claude', { ANTHROPIC_AUTH_TOKEN: 'own-key', ANTHROPIC_API_KEY: '' }, { isBearer: true }],
  ['vibe', { MISTRAL_API_KEY: 'own-key' }, { protocol: 'mistral' }],
  ['claude', { CLAUDE_CODE_USE_BEDROCK: '1', OPENAI_API_KEY: 'own-key' }, { protocol: 'openai', forTools: true }],
  ['antigravity', { GEMINI_API_KEY: 'other', ANTHROPIC_API_KEY: 'own-key' }, { protocol: 'anthropic', forTools: true }],
])('%s with %j gets the token in place of the key', async (type, envVars, upstream) => {
  const { accounts } = await testAccounts();
  await accounts.add({ alias: 'own', type, envVars });
  const { agent } = await open(accounts, 'own');
  const endpoints = agent.upstreams.map(({ protocol }) => ({ protocol, baseUrl: 'http://gateway', token: 'token' }));
  const launch = agent.launch({ prompt: '', model: null, effort: null, endpoints });

  expect(agent.upstreams).toMatchObject([{ ...upstream, key: 'own-key' }]);
  expect(launch.command.env[Object.keys(envVars).find((name) => envVars[name] === 'own-key')]).toBe('token');
  expect(JSON.stringify([agent.env, launch.command, launch.homeFiles])).not.toContain('own-key');
});

test("a subscription token of the service is Claude Code's alone, and stays in the gateway", async () => {
  const { accounts } = await testAccounts({ CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-dummy' });
  expect((await open(accounts, 'claude')).agent).toMatchObject({
    billing: 'subscription',
    exclusive: false,
    upstreams: [{ key: 'sk-ant-oat01-dummy' }],
  });
  expect((await open(accounts, 'opencode')).agent).toMatchObject({ billing: 'none', upstreams: [] });
});

test('a command gets the gateway only with a provider of its own', async () => {
  const { accounts } = await testAccounts({ OPENAI_API_KEY: 'service-key' });
  expect((await open(accounts, { agent: 'command', command: 'cat' })).agent).toMatchObject({
    billing: 'none',
    upstreams: [],
  });
  await accounts.add({ alias: 'aider', type: 'command', command: 'aider', providerKey: 'own-key-1234' });
  const { agent } = await open(accounts, 'aider');
  expect(agent.upstreams).toEqual([{ protocol: 'openai', baseUrl: 'https://api.openai.com/v1', key: 'own-key-1234' }]);
  const endpoints = [{ protocol: 'openai', baseUrl: 'http://127.0.0.1:9/v1', token: 'run-token' } as const];
  expect(agent.launch({ prompt: 'Work.', model: null, effort: null, endpoints }).command).toEqual({
    argv: ['sh', '-c', 'aider'],
    env: { OPENAI_BASE_URL: 'http://127.0.0.1:9/v1', OPENAI_API_KEY: 'run-token' },
  });
});

test('configuration is copied where the CLI needs it, and its keys count as secrets', async () => {
  const { accounts, home: host } = await testAccounts({
    CODEX_STREAM_TRANSPORT: 'inherit',
    OPENAI_API_KEY: 'service-key',
  });
  write(join(host, '.codex/config.toml'), 'model_provider = "own"');
  write(join(host, '.vibe/.env'), "\uFEFFMISTRAL_API_KEY='vibe-key-1234'\r\n");
  write(join(host, '.config/opencode/opencode.json'), {
    provider: { own: { options: { apiKey: 'config-key-1234' } } },
  });
  write(join(host, '.config/opencode/xdg-data/opencode/auth.json'), { groq: { type: 'api', key: 'groq-key-1234' } });
  await accounts.update('opencode', { envVars: { XDG_DATA_HOME: '/home/node/.config/opencode/xdg-data' } });
  expect(filesIn((await open(accounts, 'codex')).home)).toEqual(['.codex/config.toml']);
  expect(await (await open(accounts, 'vibe')).agent.secrets()).toEqual(['vibe-key-1234']);
  const { agent, home } = await open(accounts, { agent: 'opencode', model: 'groq/llama' });
  expect(filesIn(home).sort()).toEqual([
    '.config/opencode/opencode.json',
    '.config/opencode/xdg-data/opencode/auth.json',
  ]);
  expect(await agent.secrets()).toEqual(expect.arrayContaining(['config-key-1234', 'groq-key-1234']));
});

test('doctor says what is missing, what is billed and which login takes turns', async () => {
  const { accounts, home } = await testAccounts({ OPENAI_API_KEY: 'service-key' }, ['claude', 'codex', 'agy']);
  write(join(home, claude.file), claude.at(1));
  await accounts.add({ alias: 'mistral', type: 'vibe' });
  const findings = await accounts.diagnose();
  const line = (alias: string) =>
    Object.values(findings.find(({ subject }) => subject === `agent ${alias}`) ?? {}).join(' ');
  expect(line('claude')).toMatch(/ok Bills a subscription.*one task at a time/);
  expect(line('codex')).toMatch(/ok Bills a key/);
  expect(line('opencode')).toMatch(/warning.*npm install -g --allow-scripts=opencode-ai opencode-ai/);
  expect(line('antigravity')).toMatch(/warning.*pullwright agent login antigravity/);
  expect(line('mistral')).toMatch(/problem.*uv tool install/);
  expect(JSON.stringify(findings)).not.toMatch(/service-key|access-token/);
});

test('a CLI that an image lacks is not to be installed on the host', async () => {
  const { accounts } = await testAccounts({}, [], 'pullwright image build');
  await accounts.add({ alias: 'own', type: 'claude', dockerImage: 'acme/agent' });
  await expect(accounts.route({ agent: 'codex' })).rejects.toThrow(
    "Codex is not in the sandbox's image; install it with `pullwright image build`.",
  );
  const findings = JSON.stringify(await accounts.diagnose());
  expect(findings).toContain('`pullwright image build --base-image acme/agent --tag acme/agent`');
  expect(findings).not.toMatch(/npm install|uv tool|curl/);
});

test.each([undefined, '~/.propr/agent-credentials/second/.claude'])(
  'a login into %s is what later runs get',
  async (configPath) => {
    const bin = tempDir();
    const { accounts, environment } = await testAccounts({ PATH: bin, ANTHROPIC_API_KEY: 'service-key' });
    const account = await accounts.add({ id: 'second', alias: 'second', type: 'claude', configPath });
    // A real login needs the provider and a person.
    const install = (script: string) => chmodSync(write(join(bin, 'claude'), `#!/bin/sh\n${script}`), 0o755);
    await expect(loginToAgent({ account, environment })).rejects.toThrow('npm install -g');
    install('exit 0');
    await expect(loginToAgent({ account, environment })).rejects.toThrow('saved no new login');
    install(
      `[ -z "$ANTHROPIC_API_KEY" ] && echo '${JSON.stringify(claude.at(1))}' > "$CLAUDE_CONFIG_DIR/.credentials.json"`,
    );

    const result = await loginToAgent({ account, environment });

    expect(result.configPath).toBe(join(environment.dataDir, 'agent-credentials/second', configPath ? '.claude' : ''));
    expect(read(join((await open(accounts, 'second')).home, claude.file))).toEqual(claude.at(1));
  },
);
