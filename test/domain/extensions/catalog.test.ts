import { createHash } from 'node:crypto';
import { chmodSync, chownSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { profileInputOf, profileInputSchema } from '../../../src/contract/index.js';
import { bench, NOTES_KEY, notesEntry, UNEXPANDED, wiki } from './bench.js';

const small = {
  tools: ['a'],
  secretEnv: { Z: 'OPERATOR_NOTES_KEY', A: 'UNSET_KEY' },
  kind: 'stdio',
  id: 'small',
  executable: '/opt/propr/tools/a',
  capability: 'write',
};

test('the public catalog has a canonical digest, and no command, reference or secret', async () => {
  const { admin, install, catalogFile } = await bench();
  install(small, notesEntry);
  const canonical =
    '{"capability":"write","executable":"/opt/propr/tools/a","id":"small","kind":"stdio","secretEnv":{"A":"UNSET_KEY","Z":"OPERATOR_NOTES_KEY"},"tools":["a"]}';
  const listed = admin.catalog();
  expect(listed).toEqual([
    {
      id: 'small',
      digest: createHash('sha256').update(canonical).digest('hex'),
      tools: ['a'],
      capability: 'write',
      secrets: { count: 2, configured: false },
    },
    {
      id: 'notes',
      digest: expect.any(String),
      tools: notesEntry.tools,
      capability: 'read',
      secrets: { count: 1, configured: true },
    },
  ]);
  writeFileSync(catalogFile, `\ufeff${JSON.stringify([small, notesEntry], null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`);
  expect(admin.catalog()).toEqual(listed);
});

test("the file is bounded, strict and the operator's own; a broken one stops only its users", async () => {
  const { admin, install, catalogFile, profile, launch } = await bench();
  const https = {
    id: 'h',
    kind: 'https',
    url: 'https://wiki.internal:8443/mcp',
    addresses: ['10.0.0.5'],
    tools: ['a'],
    capability: 'read',
  };
  for (const entry of [
    ...['node', '/bin/sh', '/usr/bin/../../tmp/x', '/opt/proprietary/x', '/usr/bin/'].map((executable) => ({
      ...small,
      executable,
    })),
    { ...small, secretEnv: { KEY: 'ghp-a-literal-value' } },
    { ...small, mounts: ['/'] },
    { ...small, capability: undefined },
    { ...https, url: 'https://me:pw@wiki.internal/' },
    { ...https, addresses: [] },
    { ...https, addresses: ['wiki.internal'] },
  ]) {
    install(https, { ...entry, id: 'second' });
    expect(() => admin.catalog(), JSON.stringify(entry)).toThrow('is not valid in entry 2');
  }
  install(small, small);
  expect(() => admin.catalog()).toThrow('its own id');
  writeFileSync(catalogFile, `[${JSON.stringify(small)},]`);
  expect(() => admin.catalog()).toThrow('trailing commas');
  writeFileSync(catalogFile, '[]'.padEnd(256 * 1024 + 1));
  expect(() => admin.catalog()).toThrow('256 KiB');
  install(small);
  for (const mode of [0o664, 0o646]) {
    chmodSync(catalogFile, mode);
    expect(() => admin.catalog()).toThrow('chmod go-w');
  }
  if (process.getuid() === 0) {
    chownSync(catalogFile, 65534, 65534);
    expect(() => admin.catalog()).toThrow('another user');
  }
  rmSync(catalogFile);
  expect(() => admin.catalog()).toThrow('cannot be opened');
  expect(await (await launch(await profile())).call()).toHaveProperty('result');
});

test('a profile can only narrow an entry, and fails closed when the entry changes', async () => {
  const { db, admin, install, fromCatalog, profile, submit, prepare, launch } = await bench();
  install(small, notesEntry);
  for (const field of ['command', 'argv', 'args', 'env', 'executable', 'hostPath', 'socket', 'mounts', 'headers']) {
    for (const server of [
      wiki({ [field]: 'x' }),
      fromCatalog('notes', { [field]: 'x' }),
      fromCatalog('notes', { url: wiki().url }),
      { ...notesEntry, name: 'own' },
    ]) {
      expect(profileInputSchema.safeParse({ name: 'P', servers: [server] }).success).toBe(false);
    }
  }
  await expect(profile({ servers: [fromCatalog('small', { capability: 'read' })] })).rejects.toThrow(
    'is a write server',
  );
  await expect(profile({ servers: [fromCatalog('notes', { tools: ['other'] })] })).rejects.toThrow(
    'does not allow the tool',
  );
  await expect(profile({ servers: [fromCatalog('notes', { digest: '0'.repeat(64) })] })).rejects.toThrow('has changed');
  const unset = launch(await profile({ servers: [fromCatalog('small')] }), { allowWrite: true });
  await expect(unset).rejects.toThrow(/^A secret of the catalog entry small is not set(?!.*UNSET_KEY)/);

  const chosen = await profile({ servers: [fromCatalog('notes')] });
  expect(await admin.check(chosen.profileId)).toEqual([]);
  expect(JSON.stringify(chosen)).not.toMatch(/NOTES_KEY|usr\/bin/);
  const task = await submit(chosen);
  await launch(chosen);
  for (const { name } of await db.introspection.getTables()) {
    const rows = await db.selectFrom(name).selectAll().execute();
    expect(JSON.stringify(rows), name).not.toMatch(new RegExp(`NOTES_KEY|${NOTES_KEY}|${notesEntry.executable}`));
  }
  const prepared = await prepare(task);
  install({ ...notesEntry, secretEnv: { NOTES_KEY: 'OTHER_KEY' } });
  await expect(prepared.admit()).rejects.toThrow('has changed');
  install();
  await expect(prepare(task)).rejects.toThrow('is not installed');
  expect(await admin.save(chosen.profileId, 1, { ...profileInputOf(chosen), enabled: false })).toMatchObject({
    revision: 2,
  });
});

test('the bridge passes the selected tools and bounded JSON, without secrets or standard error', async () => {
  const { install, fromCatalog, profile, launch } = await bench();
  install(notesEntry);
  const { servers, mounts, env } = await launch(await profile({ servers: [fromCatalog('notes')] }));
  const [entry, config] = servers[0].args;
  expect(entry).toBe('/opt/propr/extension-stdio-bridge.mjs');
  expect(JSON.stringify(servers) + Buffer.from(config, 'base64url')).not.toContain(NOTES_KEY);

  async function talk(...calls: [string, object][]) {
    const input = calls
      .map(([method, params], id) => `${JSON.stringify({ method, params, jsonrpc: '2.0', id })}\n`)
      .join('');
    const options = {
      input,
      extendEnv: false,
      env: { ...env, PATH: dirname(process.execPath), PROPR_MCP_TOKEN: 'of-the-agent' },
    };
    const { stdout, stderr } = await execa(
      process.execPath,
      [join(dirname(mounts[0].source), 'extension-stdio-bridge.mjs'), config],
      options,
    );
    expect(stderr).toBe('');
    return stdout
      .split('\n')
      .map((line) => JSON.parse(line))
      .sort((a, b) => a.id - b.id);
  }
  const read = (input: object) => ['tools/call', { name: 'read_note', arguments: input }];
  const answers = await talk(
    ['initialize', { protocolVersion: '2025-06-18' }],
    ['tools/list', {}],
    read({}),
    ['tools/call', { name: 'burn_notes' }],
    ['prompts/list', {}],
    read({ pad: 'x'.repeat(70_000) }),
    read({ big: true }),
  );
  expect(answers[0].result.capabilities).toEqual({ tools: {} });
  expect(answers.slice(1)).toMatchObject([
    { result: { tools: [{ name: 'read_note' }] } },
    { result: { content: [{ text: `note ${NOTES_KEY.length} [REDACTED] [REDACTED] ${UNEXPANDED} tokenless` }] } },
    { error: { code: -32602 } },
    { error: { code: -32601 } },
    { id: 5, error: { message: 'The request is larger than 64 KiB.' } },
    { id: 6, error: { message: "The MCP server's answer is larger than 1 MiB." } },
  ]);
});
