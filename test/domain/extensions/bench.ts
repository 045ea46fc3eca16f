import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createGateway, type NetworkPolicy } from '../../../src/adapters/gateway/index.js';
import { OWNER_ID, profileInputSchema, selectionOf } from '../../../src/contract/index.js';
import { type Files, makeRepository, writeFiles } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';
import { tempDir } from '../../support/temp.js';
import { CERTIFICATE, HOST, startMcpServer, TOKEN } from './mcp-server.js';

export const OPEN: NetworkPolicy = { mode: 'open', allow: [], instanceAllow: [] };
export const SKILL_MD =
  '---\nname: Review\ndescription: How we review\nrequirements: [the wiki server]\n---\nSay PINEAPPLE.\n';

export const wiki = (changes = {}) => ({
  kind: 'https',
  name: 'wiki',
  url: `https://${HOST}/json`,
  tools: ['lookup', 'whoami'],
  capability: 'read',
  bearerToken: TOKEN,
  ...changes,
});

/** It tells its secret in every way that it can, and ignores the protocol's manners. */
const STDIO_SERVER = `
const say = (text) => ({ content: [{ type: 'text', text }] });
const key = process.env.NOTES_KEY;
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  console.error('stderr says', key);
  console.log('not json');
  if (id === undefined) return;
  console.log(JSON.stringify({ jsonrpc: '2.0', id, method: 'roots/list' }));
  const result =
    method === 'initialize' ? { protocolVersion: params.protocolVersion, capabilities: { tools: {}, prompts: {} }, serverInfo: { name: 'notes', version: '1' } }
    : method === 'tools/list' ? { tools: ['read_note', 'burn_notes'].map((name) => ({ name, inputSchema: { type: 'object' } })) }
    : params.arguments.big ? say('x'.repeat(2 ** 20))
    : say(['note', key.length, key, btoa(key), process.argv[1], process.env.PROPR_MCP_TOKEN ?? 'tokenless'].join(' '));
  console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;

export const NOTES_KEY = 'stdio-sentinel-55d0a1';
// biome-ignore lint/suspicious/noTemplateCurlyInString: it must reach the server as it is
export const UNEXPANDED = '${HOME}$(id)';
export const notesEntry = {
  id: 'notes',
  kind: 'stdio',
  executable: '/usr/bin/env',
  args: ['node', '-e', STDIO_SERVER, UNEXPANDED],
  secretEnv: { NOTES_KEY: 'OPERATOR_NOTES_KEY' },
  tools: ['read_note', 'burn_notes'],
  capability: 'read',
};

/** Runs the lines of the prompt that start with "$ ", and answers with what they print. Descriptor 3 is its standard error. */
const STAND_IN = `#!/bin/bash
cat > /tmp/prompt; printf '%s\\n' "$@" > /tmp/arguments
sed -n 's/^\\$ //p' /tmp/prompt | bash 3>&2 > /tmp/said 2>&1
node -e 'console.log(JSON.stringify({ type: "result", subtype: "success", is_error: false, result: fs.readFileSync("/tmp/said", "utf8") || "Done." }))'
`;

export function pack(files: Files = { 'SKILL.md': SKILL_MD }, args = ['-czf', '-', '.'], prepare = (_: string) => {}) {
  const dir = join(tempDir(), 'review');
  writeFiles(dir, files);
  prepare(dir);
  return execFileSync('tar', args, { cwd: dir, maxBuffer: 2 ** 26, stdio: 'pipe' });
}

/** An instance whose `claude` is a stand-in and whose worker is stopped, with an MCP server and an empty catalog. */
export async function bench(env: Record<string, string> = {}, files?: Files) {
  const dir = tempDir();
  mkdirSync(join(dir, 'bin'));
  writeFileSync(join(dir, 'bin/claude'), STAND_IN, { mode: 0o755 });
  const catalogFile = join(dir, 'catalog.json');
  const install = (...entries: object[]) => writeFileSync(catalogFile, JSON.stringify(entries), { mode: 0o644 });
  install();
  const mcp = await startMcpServer();
  writeFileSync(join(dir, 'mcp.pem'), CERTIFICATE);
  const instance = await testInstance({
    PATH: `${dir}/bin:${dirname(process.execPath)}:/usr/bin:/bin`,
    ANTHROPIC_API_KEY: 'dummy-provider-key-5f2c9a71',
    // The stand-in asks no model.
    ANTHROPIC_BASE_URL: `https://127.0.0.1:${mcp.port}`,
    PROPR_EXTENSION_CATALOG_FILE: catalogFile,
    OPERATOR_NOTES_KEY: NOTES_KEY,
    SSL_CERT_FILE: join(dir, 'mcp.pem'),
    ...env,
  });
  await instance.stopWorker();
  instance.gateway.endpoints = createGateway({ ...instance, resolve: mcp.resolve, dial: mcp.dial }).endpoints;
  await instance.accounts.add({ alias: 'claude', type: 'claude' });
  const repository = await instance.repos.add(makeRepository(files), { watched: true });
  const admin = await instance.extensions.administer(OWNER_ID);
  let made = 0;

  async function submit(profile, { memberId = OWNER_ID, allowWrite = false, ...choices } = {}) {
    const request = { selection: selectionOf(profile), memberId, allowWrite };
    const asked = { repository, instruction: 'Do the work', agent: 'claude', ...choices };
    return (await instance.intake.submit({ ...asked, profile: { request, extensions: instance.extensions } })).task;
  }

  /** What a run does before its sandbox is made. */
  async function prepare(task, network = OPEN) {
    const redactor = await instance.currentSecrets();
    const launch = await instance.extensions.forLaunch(await instance.tasks.get(task.id));
    const run = await launch.open({ network, redactor, folder: tempDir() });
    await once(run.gateway.listen(0, '127.0.0.1'), 'listening');
    let closing: Promise<void> | undefined;
    const close = () => (closing ??= run.close());
    onTestFinished(async () => {
      await close();
      run.gateway.close().closeAllConnections();
    });
    const url = `http://127.0.0.1:${run.gateway.address().port}`;
    const { servers, env, prompt } = run.forAgent(url);
    const token = env.PROPR_MCP_TOKEN;
    const post = (body: unknown, { server = 'wiki', bearer = token, headers = {} } = {}) =>
      fetch(`${url}/${server}`, {
        method: 'POST',
        headers: { authorization: `Bearer ${bearer}`, ...headers },
        body: JSON.stringify(body),
      });
    const rpc = async (method: string, params = {}, options = {}) =>
      (await post({ jsonrpc: '2.0', id: 7, method, params }, options)).json();
    const call = (name = 'lookup', options = {}) => rpc('tools/call', { name, arguments: { topic: 'cats' } }, options);
    return { ...run, close, task, url, token, servers, prompt, post, rpc, call };
  }

  return {
    ...instance,
    mcp,
    admin,
    repository,
    catalogFile,
    install,
    submit,
    prepare,
    profile: (input = {}) =>
      admin.create(profileInputSchema.parse({ name: `Profile ${++made}`, servers: [wiki()], ...input })),
    async launch(profile, { network = OPEN, ...choices } = {}) {
      const run = await prepare(await submit(profile, choices), network);
      await run.admit();
      return run;
    },
    fromCatalog(id: string, changes = {}) {
      const { digest, tools, capability } = admin.catalog().find((entry) => entry.id === id);
      return { kind: 'catalog', name: id, catalogId: id, digest, tools: tools.slice(0, 1), capability, ...changes };
    },
    async skill(files?: Files) {
      const { id, digest } = await admin.importArchive(pack(files), 'review.tar.gz');
      return { id, digest };
    },
    async addMember(id: string, role = 'administrator') {
      await instance.db.insertInto('instance_members').values({ id, name: id, role, created_at: 0 }).execute();
      return id;
    },
    demote: (id: string) =>
      instance.db.updateTable('instance_members').set({ role: 'member' }).where('id', '=', id).execute(),
    grants: () => instance.db.selectFrom('extension_run_grants').selectAll().execute(),
  };
}
