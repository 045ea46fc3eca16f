// Packs the project, installs the tarball on the oldest and the newest Node.js, and tries its demo, UI and MCP server.
//
//     node scripts/check-package.mjs [--from TARBALL|GIT_URL] [NODE/NPM]...     # such as 22/11
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import semver from 'semver';
import { nodeWithNpm } from './setup/nodes.mjs';
import { root } from './setup/shell.mjs';

const OLDEST_AND_NEWEST = ['20.19/11', '24/12'];
const START_TIMEOUT_MS = 120_000;
/** These ask for Node.js 22. The first is loaded only there; Octokit, which supports 20, brings the second. */
const NEWER_ENGINES = ['node_modules/better-sqlite3-prebuilt', 'node_modules/content-type'];

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));

function checkEngines() {
  const oldest = semver.minVersion(readJson('package.json').engines.node);
  const tooNew = Object.entries(readJson('package-lock.json').packages)
    .filter(([, { dev, engines }]) => !dev && engines?.node && !semver.satisfies(oldest, engines.node))
    .map(([path]) => path)
    .filter((path) => !NEWER_ENGINES.includes(path));
  assert.deepEqual(tooNew, [], `These production dependencies do not admit Node.js ${oldest}: ${tooNew.join(', ')}`);
}

/** Offers this checkout's SQLite binding where prebuild-install looks first. Compiling it again takes two minutes. */
function offerSqliteBinding(scratch) {
  const [folder, binding] = ['node_modules/better-sqlite3', 'build/Release/better_sqlite3.node'];
  if (!existsSync(join(root, folder, binding))) return {};
  const { version } = readJson(`${folder}/package.json`);
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-linux-${process.arch}.tar.gz`;
  execFileSync('tar', ['-czf', join(scratch, name), '-C', join(root, folder), binding]);
  return { npm_config_better_sqlite3_local_prebuilds: scratch };
}

function npm(args, cwd, env) {
  const quiet = ['--loglevel=error', '--no-audit', '--no-fund', '--prefer-offline'];
  execFileSync('npm', [...args, ...quiet], { cwd, env: { ...process.env, ...env }, stdio: ['ignore', 2, 2] });
}

function pack(source, folder, env) {
  if (source.endsWith('.tgz')) return resolve(source);
  mkdirSync(folder);
  npm(['pack', ...(source.startsWith('git+') ? ['--allow-git=all'] : []), source], folder, env);
  return join(folder, readdirSync(folder)[0]);
}

function checkDemo(options) {
  const output = execFileSync('pullwright', ['demo', '--json'], { ...options, stdio: ['ignore', 'pipe', 'inherit'] });
  const { outcome, diff } = JSON.parse(output);
  assert(outcome === 'done' && diff.includes('bill.js'), `The demo went wrong:\n${output}`);
}

async function checkUi(url) {
  const page = await (await fetch(url, { headers: { accept: 'text/html' } })).text();
  const paths = [...page.matchAll(/(?:src|href)="(\/[^"]+\.(?:js|css))"/g)].map(([, path]) => path);
  assert(paths.length > 0, `The UI's page names no script:\n${page}`);
  for (const path of paths) {
    const response = await fetch(url + path);
    assert.match(response.headers.get('content-type'), /javascript|css/, `${path} is not served`);
    assert((await response.text()).length > 0, `${path} is empty`);
  }
}

async function checkMcp(url, token) {
  const response = await fetch(`${url}/api/mcp`, {
    method: 'POST',
    headers: {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body: JSON.stringify({
      jsonrpc: '2.0',
      id: 1,
      method: 'tools/call',
      params: { name: 'list_tasks', arguments: {} },
    }),
  });
  const answer = await response.text();
  const { result } = JSON.parse(answer);
  assert(result?.content.length > 0 && !result.isError, `The MCP call went wrong:\n${answer}`);
}

async function addressOf(service) {
  for await (const line of createInterface(service.stdout)) {
    const [, url] = /listening on (\S+)/.exec(line) ?? [];
    if (url) return url;
  }
  throw new Error('The service did not start.');
}

async function checkService(options) {
  const stdio = ['ignore', 'pipe', 'inherit'];
  const service = spawn('pullwright', ['serve', '--port', '0'], { ...options, stdio, timeout: START_TIMEOUT_MS });
  const exit = once(service, 'exit');
  try {
    const url = await addressOf(service);
    await checkUi(url);
    await checkMcp(url, readFileSync(join(options.env.HOME, '.propr/admin-token'), 'utf8').trim());
  } finally {
    service.kill();
    await exit;
  }
}

const { values, positionals } = parseArgs({ options: { from: { type: 'string' } }, allowPositionals: true });
const scratch = mkdtempSync(join(tmpdir(), 'pullwright-package-'));
try {
  checkEngines();
  // The sandbox's user reads the package's launcher.
  chmodSync(scratch, 0o755);
  const sqlite = offerSqliteBinding(scratch);
  let tarball = values.from ? undefined : pack(root, join(scratch, 'packed'), {});
  for (const [index, pair] of (positionals.length > 0 ? positionals : OLDEST_AND_NEWEST).entries()) {
    const { folders, prefix, description } = nodeWithNpm(...pair.split('/'));
    const home = join(scratch, String(index));
    mkdirSync(home);
    const PATH = [join(home, 'bin'), ...folders, '/usr/bin', '/bin'].join(':');
    const npmEnv = { ...sqlite, PATH, npm_config_nodedir: prefix };
    if (values.from) tarball = pack(values.from, join(home, 'packed'), npmEnv);
    npm(['install', '--global', '--prefix', home, tarball], home, npmEnv);
    const options = { cwd: home, env: { HOME: home, PATH } };
    checkDemo(options);
    await checkService(options);
    console.log(`With ${description}, the installed package runs the demo, serves the UI and answers an MCP call.`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
