import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir, userInfo } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import pRetry from 'p-retry';
import which from 'which';
import { freePort } from './ports.js';

const CACHED = 'pullwright-test/gitea/bin/gitea';
const NOBODY = 65534;
const PASSWORD = 'not-a-real-password';
const BOT_SCOPES = ['write:repository', 'write:issue', 'read:user'];

const binary =
  which.sync('gitea', { nothrow: true }) ??
  [join('/var/cache', CACHED), join(homedir(), '.cache', CACHED)].find(existsSync);

/** For `describe.skipIf(giteaMissing)`. In CI nothing is skipped, and `startGitea` fails instead. */
export const giteaMissing = !binary && process.env.CI !== 'true';
if (giteaMissing) console.warn('Tests that need Gitea are skipped: it is not installed (npm test installs it).');

const configuration = (dir: string, user: string, port: number, extra: string) => `
RUN_USER = ${user}
RUN_MODE = prod
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 30000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$2$16
[webhook]
ALLOWED_HOST_LIST = loopback
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[packages]
ENABLED = false
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[i18n]
LANGS = en-US
NAMES = English
[log]
LEVEL = Warn
${extra}
`;

/** Gitea refuses to run as root. */
async function launch(extraConfig: string) {
  if (!binary) throw new Error('Gitea is not installed; run npm test, which installs it.');
  const dir = mkdtempSync(join(tmpdir(), 'pullwright-gitea-'));
  const root = process.getuid?.() === 0;
  const user = root ? 'nobody' : userInfo().username;
  const port = await freePort();
  const ini = join(dir, 'app.ini');
  writeFileSync(ini, configuration(dir, user, port, extraConfig));
  if (root) for (const path of [dir, ini]) chownSync(path, NOBODY, NOBODY);
  // Each push starts Gitea several times as git's hook, and collecting garbage is a good part of that start.
  const env = { PATH: `${dirname(binary)}:/usr/bin:/bin`, HOME: dir, USER: user, GOGC: '800' };
  const options = { cwd: dir, env, ...(root && { uid: NOBODY, gid: NOBODY }) };
  const server = spawn(binary, ['web', '-w', dir, '-c', ini], options);
  let output = '';
  for (const stream of [server.stdout, server.stderr])
    stream.on('data', (chunk) => (output = (output + chunk).slice(-4000)));
  const exited = once(server, 'exit');
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  const stop = async () => {
    process.off('exit', kill);
    kill();
    await exited;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  };
  const url = `http://127.0.0.1:${port}`;
  try {
    async function ready() {
      if (server.exitCode === null && !(await fetch(`${url}/api/healthz`)).ok) throw new Error('Gitea is not ready.');
    }
    await pRetry(ready, { retries: 1500, factor: 1, minTimeout: 100 });
    if (server.exitCode !== null) throw new Error(`Gitea did not start:\n${output}`);
    const admin = ['--admin', '--username', 'root', '--password', PASSWORD, '--email', 'root@example.com'];
    const create = ['admin', 'user', 'create', ...admin, '--must-change-password=false', '-w', dir, '-c', ini];
    await execa(binary, create, { ...options, extendEnv: false });
  } catch (error) {
    await stop();
    throw error;
  }
  return { url, stop };
}

function client(url: string, authorization: string) {
  /** Calls `/api/v1` + path and gives the answer's JSON, or its text. Throws, with `status`, unless it succeeds. */
  return async (method: string, path: string, body?: unknown) => {
    const headers = { authorization, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers,
      body: body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    if (!response.ok)
      throw Object.assign(new Error(`${method} ${path}: ${response.status} ${text}`), { status: response.status });
    return text && response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text;
  };
}

async function signIn(url: string, login: string, scopes = ['all']) {
  const basic = client(url, `Basic ${btoa(`${login}:${PASSWORD}`)}`);
  const { sha1: token } = await basic('POST', `/users/${login}/tokens`, { name: 'test', scopes });
  const { id } = await basic('GET', '/user');
  return { id: id as number, login, password: PASSWORD, token: token as string, api: client(url, `token ${token}`) };
}

export type GiteaUser = Awaited<ReturnType<typeof signIn>>;
export type Gitea = Awaited<ReturnType<typeof startGitea>>;

interface RepoOptions {
  name?: string;
  files?: Record<string, string>;
  defaultBranch?: string;
  private?: boolean;
  /** An organisation to own it, in place of the maintainer. */
  org?: string;
  botAccess?: 'read' | 'write' | 'admin';
}

/** A throwaway Gitea. Start one in `beforeAll`, `stop` it in `afterAll`, and give each test its own repository. */
export async function startGitea({ extraConfig = '' } = {}) {
  const { url, stop } = await launch(extraConfig);
  const admin = await signIn(url, 'root');
  async function createUser(login: string, scopes?: string[]) {
    const email = `${login}@example.com`;
    await admin.api('POST', '/admin/users', {
      username: login,
      email,
      password: PASSWORD,
      must_change_password: false,
    });
    return signIn(url, login, scopes);
  }
  const bot = await createUser('bot', BOT_SCOPES);
  const maintainer = await createUser('maintainer');
  const outsider = await createUser('outsider');
  let repositories = 0;

  /** Public, owned by the maintainer, and the bot may write. */
  async function createRepo(options: RepoOptions = {}) {
    const { name = `repo-${++repositories}`, files = { 'README.md': '# Sample\n' }, defaultBranch = 'main' } = options;
    const settings = { name, default_branch: defaultBranch, private: options.private ?? false };
    const { full_name } = await maintainer.api(
      'POST',
      options.org ? `/orgs/${options.org}/repos` : '/user/repos',
      settings,
    );
    const repo = repository(url, full_name, maintainer, defaultBranch);
    await repo.api('PUT', `/collaborators/${bot.login}`, { permission: options.botAccess ?? 'write' });
    if (Object.keys(files).length > 0) await repo.commit(files);
    return repo;
  }

  /** The product's variables. */
  const env = { GITEA_URL: url, GITEA_TOKEN: bot.token };
  return { url, env, admin, bot, maintainer, outsider, createUser, createRepo, stop };
}

/** Everything is done as the maintainer, unless `as` names another user. */
function repository(giteaUrl: string, fullName: string, maintainer: GiteaUser, defaultBranch: string) {
  const api = (method: string, path: string, body?: unknown, as = maintainer) =>
    as.api(method, `/repos/${fullName}${path}`, body);
  const orNull = (error) => (error.status === 404 ? null : Promise.reject(error));

  async function labelId(name: string): Promise<number> {
    const labels = await api('GET', '/labels?limit=50');
    return (labels.find((label) => label.name === name) ?? (await api('POST', '/labels', { name, color: '#ededed' })))
      .id;
  }
  const label = async (number: number, name: string, as = maintainer) =>
    api('POST', `/issues/${number}/labels`, { labels: [await labelId(name)] }, as);

  return {
    /** `owner/name`. */
    fullName,
    url: `${giteaUrl}/${fullName}`,
    /** Calls a path under this repository, such as `/pulls`. */
    api,
    label,
    unlabel: async (number: number, name: string) => api('DELETE', `/issues/${number}/labels/${await labelId(name)}`),
    /** Gives its number. The maintainer applies the labels afterwards, in order. */
    async createIssue({ title = 'Do something', body = '', labels = [] as string[], as = maintainer } = {}) {
      const { number } = await api('POST', '/issues', { title, body }, as);
      for (const name of labels) await label(number, name);
      return number as number;
    },
    comment: (number: number, body: string, as = maintainer) => api('POST', `/issues/${number}/comments`, { body }, as),
    editIssue: (number: number, changes: object, as = maintainer) => api('PATCH', `/issues/${number}`, changes, as),
    createPull: async (head: string, as = maintainer): Promise<number> =>
      (await api('POST', '/pulls', { title: head, head, base: defaultBranch }, as)).number,
    /** Takes GitHub's form: `event` APPROVE, REQUEST_CHANGES or COMMENT, and comments with `path`, `line` and `body`. */
    review(number: number, { event = 'COMMENT', body = '', comments = [] }, as = maintainer) {
      const placed = comments.map(({ path, line, body }) => ({ path, new_position: line, body }));
      return api(
        'POST',
        `/pulls/${number}/reviews`,
        { event: event === 'APPROVE' ? 'APPROVED' : event, body, comments: placed },
        as,
      );
    },
    assign: (number: number, { login }: GiteaUser, as = maintainer) =>
      api('PATCH', `/issues/${number}`, { assignees: [login] }, as),
    /** Every line comment, oldest first. */
    async lineComments(number: number) {
      const reviews = await api('GET', `/pulls/${number}/reviews`);
      const lists = await Promise.all(reviews.map(({ id }) => api('GET', `/pulls/${number}/reviews/${id}/comments`)));
      return lists.flat().sort((one, other) => one.id - other.id);
    },
    close: (number: number) => api('PATCH', `/issues/${number}`, { state: 'closed' }),
    comments: (number: number) => api('GET', `/issues/${number}/comments`),
    labels: async (number: number): Promise<string[]> =>
      (await api('GET', `/issues/${number}/labels`)).map(({ name }) => name).sort(),
    pulls: (state = 'all') => api('GET', `/pulls?state=${state}&limit=50`),
    diff: (number: number): Promise<string> => api('GET', `/pulls/${number}.diff`),
    branches: async (): Promise<string[]> => (await api('GET', '/branches?limit=50')).map(({ name }) => name),
    /** Null when there is no such file. */
    async readFile(path: string, ref = defaultBranch) {
      const file = await api('GET', `/contents/${path}?ref=${encodeURIComponent(ref)}`).catch(orNull);
      return file && Buffer.from(file.content, 'base64').toString();
    },
    /** One commit on `branch`, or on a `newBranch` cut from it. A null content deletes. Gives the commit's id. */
    async commit(
      contents: Record<string, string | null>,
      { branch = defaultBranch, newBranch = '', message = 'Change files' } = {},
    ) {
      const files = [];
      for (const [path, text] of Object.entries(contents)) {
        const old = await api('GET', `/contents/${path}?ref=${encodeURIComponent(branch)}`).catch(orNull);
        const operation = text === null ? 'delete' : old?.sha ? 'update' : 'create';
        files.push({ operation, path, sha: old?.sha, content: Buffer.from(text ?? '').toString('base64') });
      }
      return (await api('POST', '/contents', { files, branch, new_branch: newBranch, message })).commit.sha as string;
    },
    dismissReview: (number: number, id: number) =>
      api('POST', `/pulls/${number}/reviews/${id}/dismissals`, { message: 'No longer holds.' }),
    addWebhook: (target: string, secret: string) =>
      api('POST', '/hooks', {
        type: 'gitea',
        active: true,
        events: ['issues', 'issue_comment', 'pull_request', 'pull_request_review', 'push', 'status'],
        config: { url: target, content_type: 'json', secret },
      }),
  };
}
