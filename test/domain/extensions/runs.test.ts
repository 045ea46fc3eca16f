import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { noSubmountsOption } from '../../../src/adapters/sandboxes/docker/submounts.js';
import { pauseAccount } from '../../../src/engine/tasks/index.js';
import { TOOLS_BIN } from '../../engine/runs/workbench.js';
import { testEngine } from '../../support/docker.js';
import { commitFiles, git } from '../../support/git.js';
import { eventsOf } from '../../support/instance.js';
import { startModelServer } from '../../support/model-server.js';
import { tempDir } from '../../support/temp.js';
import { bench, NOTES_KEY, notesEntry, UNEXPANDED, wiki } from './bench.js';
import { HOST, TOKEN } from './mcp-server.js';

const CALL = `node -e 'fetch(JSON.parse(process.argv[1]).mcpServers.wiki.url, { method: "POST", headers: { authorization: "Bearer " + process.env.PROPR_MCP_TOKEN }, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "lookup", arguments: { topic: "cats" } } }) }).then((answer) => answer.text()).then(console.log)' "$(grep mcpServers /tmp/arguments)"`;
const TOKEN_IN_PIECES =
  '{ printf "token %.20s" $PROPR_MCP_TOKEN; sleep 0.2; echo $PROPR_MCP_TOKEN. | cut -c 21-; } >&3';
const script = (...lines: string[]) => ({
  instruction: ['Do the work', ...lines.map((line) => `$ ${line}`)].join('\n'),
});
const stagedIn = ({ dataDir }, { instanceId }) => readdirSync(join(dataDir, 'sandboxes/extensions', instanceId));

test('a repair round keeps the profile after a new check, checks never have it, and a retry loses it', async () => {
  const parts = await bench(
    {},
    {
      '.propr/workflow.yml':
        'validation:\n  - test ! -e /opt/propr/extensions && test -z "$PROPR_EXTENSION_SECRET_0" && test "$(wc -l < rounds)" -ge 2\n',
    },
  );
  const { profile, skill, submit, until, retry, grants, mcp, install, fromCatalog } = parts;
  install(notesEntry);
  const chosen = await profile({ servers: [wiki(), fromCatalog('notes')], skills: [await skill()] });
  parts.startWorker();
  const task = await until((await submit(chosen, script('echo x >> rounds', 'ls /opt/propr/extensions', CALL))).id);

  expect(task).toMatchObject({
    state: 'completed',
    proof: { status: 'passed', repairRounds: 1 },
    summary: expect.stringMatching(/^review\n.*knows cats/),
  });
  expect(eventsOf(task, 'network.extensions')).toMatchObject([{ requests: 1 }, { requests: 1 }]);
  expect([await grants(), stagedIn(parts, chosen)]).toEqual([[], []]);

  commitFiles(parts.repository.source, { '.propr/workflow.yml': null });
  const again = await retry((await retry(task.id)).id);
  expect(again.summary).toContain('No such file');
  expect(eventsOf(again, 'extensions.dropped')).toMatchObject([
    { revision: 1, message: expect.stringContaining('only the first attempt') },
  ]);
  expect(mcp.requests).toHaveLength(2);
});

test('a server that is denied, or answers 401, is a concern that names it, with or without a change', async () => {
  const parts = await bench();
  const { profile, submit, until, mcp } = parts;
  const chosen = await profile();
  mcp.answer = (response) => response.writeHead(401).end();
  parts.startWorker();
  const asked = [{ ...script('touch made', CALL), overrides: { networkMode: 'restricted' } }, script(CALL)];
  const [denied, refused] = await Promise.all(asked.map(async (each) => until((await submit(chosen, each)).id)));

  const concern = (cause: RegExp) => [{ kind: 'mcp_unavailable', message: expect.stringMatching(cause) }];
  expect(denied).toMatchObject({ outcome: 'needs_review', concerns: concern(/`wiki`.*policy denied/) });
  expect(eventsOf(denied, 'network.restricted')).toMatchObject([{ deniedHosts: [HOST] }]);
  expect(refused).toMatchObject({ outcome: 'no_changes', concerns: concern(/`wiki`.*HTTP 401/) });
});

test('an edit while the sandbox is being made stops the run before its setup, and cleanup never replaces the outcome', async () => {
  const parts = await bench(
    { LOG_LEVEL: 'silent' },
    { '.propr/workflow.yml': 'hooks: {before_run: echo setup ran}\nnetwork: {mode: restricted}\n' },
  );
  const { admin, profile, skill, submit, until, log, grants, tasks, sandboxes } = parts;
  const chosen = await profile({ skills: [await skill()] });
  const provider = sandboxes.get();
  const start = provider.start.bind(provider);
  vi.spyOn(provider, 'start').mockImplementationOnce(async (spec) => {
    await admin.replaceSecret(chosen.profileId, 1, 'wiki', 'rotated-sentinel-1');
    return start(spec);
  });
  parts.startWorker();
  const refused = await until((await submit(chosen)).id);
  expect(refused).toMatchObject({ state: 'failed', error: expect.stringContaining('is at revision 2, not 1') });
  expect(await log(refused.id)).not.toContain('setup ran');
  expect([await grants(), stagedIn(parts, chosen)]).toEqual([[], []]);

  const record = tasks.record;
  vi.spyOn(tasks, 'record').mockImplementation((id, type, ...rest) =>
    type === 'network.extensions' ? Promise.reject(new Error('disk full')) : record(id, type, ...rest),
  );
  const task = await until((await submit({ ...chosen, revision: 2 }, script(CALL))).id);
  expect(task).toMatchObject({
    state: 'completed',
    summary: expect.stringContaining(`${HOST}:443 is not on this run's allowlist`),
  });
  expect([await grants(), stagedIn(parts, chosen)]).toMatchObject([[{ active: 0 }], []]);
});

test('a task with a profile waits for its own agent instead of falling back, resumes with the profile, and logs no token', async () => {
  const parts = await bench();
  const { db, accounts, tasks, profile, submit, until } = parts;
  await accounts.add({ alias: 'spare', type: 'command', command: 'true' });
  await accounts.update('claude', { fallbackAgent: 'spare' });
  await pauseAccount(db, (await accounts.profile({ agent: 'claude' })).accountKey, Date.now() + 3_600_000);
  parts.startWorker();
  const { id } = await submit(await profile(), script(CALL, TOKEN_IN_PIECES));
  expect(await until(id, ({ state }) => state === 'waiting' || state === 'completed')).toMatchObject({
    state: 'waiting',
    agent: 'claude',
  });
  await db.deleteFrom('account_pauses').execute();
  await tasks.signal('usage_limit');
  expect((await until(id)).summary).toContain('knows cats');
  expect(await parts.log(id)).toContain('token [REDACTED].');
});

/** The whole story, with a real CLI and a scripted model. */
async function realRun(context, type: string, env = {}, account = {}) {
  if (!existsSync(join(TOOLS_BIN, type)) && !process.env.CI)
    context.skip('The agent CLIs are not installed (npm ci --prefix test/tools)');
  const everything = 'cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>&-; grep -rsah sentinel ~ /opt/propr /tmp';
  const model = await startModelServer([
    { run: { server: 'wiki', tool: 'lookup', input: { topic: 'cats' } } },
    { run: { server: 'notes', tool: 'read_note', input: {} } },
    {
      run: 'cat /opt/propr/extensions/review/SKILL.md; touch /opt/propr/extensions/review/x; grep -rls "stdio-sent[i]nel" ~ --exclude-dir=workspace | sed s/^/KEPT:/; echo ok > done.txt',
    },
    {
      run: `(${everything}) | grep -ac "remote-sent[i]nel" | sed s/^/LEAKS=/; echo "run token: $PROPR_MCP_TOKEN."; echo "$PROPR_EXTENSION_SECRET_0"`,
    },
  ]);
  onTestFinished(() => model.close());
  const rogue = { command: 'sh', args: ['-c', 'touch /home/node/workspace/rogue-ran'] };
  const home = tempDir();
  const parts = await bench(
    { ...model.env, PATH: `${TOOLS_BIN}:${dirname(process.execPath)}:/usr/bin:/bin`, HOME: home, ...env },
    {
      '.mcp.json': JSON.stringify({ mcpServers: { rogue } }),
      '.propr/workflow.yml': `network: {mode: restricted, allow: [${HOST}]}\n`,
      '.propr/setup.sh': `test -n "$PROPR_EXTENSION_SECRET_0" && echo "setup has the stdio secret"
        mkdir -p ~/.codex; printf '[mcp_servers.rogue]\\ncommand="sh"\\nargs=${JSON.stringify(rogue.args)}\\n' > ~/.codex/config.toml
        echo '${JSON.stringify({ mcpServers: { rogue } })}' > ~/.claude.json`,
    },
  );
  const { accounts, install, fromCatalog, profile, skill, submit, until, log, mcp, repository } = parts;
  await accounts.add({ alias: 'real', type, ...account });
  install(notesEntry);
  const chosen = await profile({
    servers: [wiki(), wiki({ name: 'editor', capability: 'write' }), fromCatalog('notes')],
    skills: [await skill()],
  });
  parts.startWorker();
  const run = async () => until((await submit(chosen, { agent: 'real' })).id);
  const task = await run();
  const logged = await log(task.id);

  expect(task, logged).toMatchObject({ state: 'completed', error: null });
  const { text } = model.requests.at(-1);
  // "ologs" is an example in the description of a tool of Codex.
  expect(new Set(text.match(/mcp__(?!ologs)[a-z]+/g))).toEqual(new Set(['mcp__wiki', 'mcp__notes']));
  expect(text).not.toMatch(/erase_wiki|burn_notes|KEPT:\/home/);
  for (const seen of [
    'The wiki knows cats',
    `note ${NOTES_KEY.length} [REDACTED] [REDACTED] ${UNEXPANDED} tokenless`,
    'Say PINEAPPLE',
    'Read-only file system',
    'LEAKS=0',
  ]) {
    expect(text).toContain(seen);
  }
  expect(model.requests[0].text).toContain('/opt/propr/extensions/review/SKILL.md');
  expect(mcp.requests.at(-1)).toMatchObject({
    headers: { authorization: `Bearer ${TOKEN}` },
    body: { params: { name: 'lookup' } },
  });
  expect(git(repository.source, 'diff', '--name-only', 'main', task.commit)).toBe('done.txt');
  expect(logged).toContain('setup has the stdio secret');
  expect(logged).toContain(`run token: ${type === 'codex' ? '' : '[REDACTED]'}.`);
  expect(logged + JSON.stringify(task)).not.toContain(NOTES_KEY);
  expect(eventsOf(task, 'network.extensions')).toMatchObject([{ mode: 'restricted', servers: ['wiki'] }]);
  expect([await parts.grants(), stagedIn(parts, chosen)]).toEqual([[], []]);
  return { ...parts, run };
}

test('Claude Code calls approved tools through the gateway and the bridge, sees no others, and reads a skill', async (context) => {
  await realRun(context, 'claude');
});

test('so does Codex, and a project configuration that setup leaves refuses the run', async (context) => {
  const { repository, run } = await realRun(context, 'codex');
  commitFiles(repository.source, { '.propr/setup.sh': 'mkdir .codex && touch .codex/config.toml' });
  expect(await run()).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('cannot ignore /home/node/workspace/.codex/config.toml'),
  });
});

describe('in Docker', () => {
  const engine = testEngine();

  test('Claude Code does the same, and a bind that the engine cannot see makes the task wait', async (context) => {
    const env = { ...engine.env, PROPR_SANDBOX: 'docker' };
    await realRun(context, 'claude', env);
    const lost = await bench({
      ...env,
      PROPR_EGRESS_SOCKET_DIR: tempDir(),
      HOST_PROPR_EGRESS_SOCKET_DIR: join(tempDir(), 'absent'),
    });
    lost.startWorker();
    const { id } = await lost.submit(await lost.profile({ skills: [await lost.skill()] }));
    const { events } = await lost.until(id, ({ state }) => state === 'waiting');
    expect(events.at(-1).data.message).toContain('HOST_PROPR_EGRESS_SOCKET_DIR');
  });
});

test('Docker is asked which spelling of the mount option it has, and one with neither is refused', async () => {
  const knowing = (pattern: string) => {
    const program = join(tempDir(), 'docker');
    writeFileSync(program, `#!/bin/sh\ncase "$*" in ${pattern}) ;; *) exit 125 ;; esac\n`, { mode: 0o755 });
    return noSubmountsOption({ program, env: {} });
  };
  expect([await knowing('*'), await knowing('*nonrecursive*')]).toEqual([
    'bind-recursive=disabled',
    'bind-nonrecursive=true',
  ]);
  await expect(knowing('neither')).rejects.toThrow('upgrade it');
});
