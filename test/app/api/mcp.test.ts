import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../../src/platform/config/index.js';
import { startApi, type TestApi } from '../../support/api.js';
import { makeRepository } from '../../support/git.js';
import { startModelServer } from '../../support/model-server.js';
import { tempDir } from '../../support/temp.js';

let api: TestApi;
let repository: string;
beforeAll(async () => {
  api = await startApi();
  repository = makeRepository(undefined, { dir: join(api.dir, 'shop') });
  await api.owner.addRepository({ source: repository });
  await api.owner.addAgent({ alias: 'idle', type: 'command', command: 'true', default: true });
});
afterAll(() => api.stop());

test("the SDK's client manages tasks and agents, and sees no secret", async () => {
  const client = new Client({ name: 'test', version: '1' });
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  const requestInit = { headers: { Authorization: `Bearer ${api.token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL('/api/mcp', api.url), { requestInit }));
  onTestFinished(() => client.close());
  async function call(name: string, input: Record<string, unknown>) {
    const { content, isError = false } = await client.callTool({ name, arguments: input });
    return { isError, answer: JSON.parse((content as { text: string }[])[0].text) };
  }

  const { tools } = await client.listTools();
  expect(tools.find(({ name }) => name === 'get_task')?.inputSchema.required).toEqual(['id']);
  const { id } = (await call('create_task', { repository, instruction: 'Wait' })).answer;
  expect((await call('stop_task', { id })).answer.state).toBe('cancelled');
  expect((await call('get_task', { id })).answer).toEqual(await api.owner.getTask({ id }));
  expect(await call('get_task', {})).toMatchObject({ isError: true, answer: { code: 'invalid_input', field: 'id' } });
  await expect(call('get_everything', {})).rejects.toThrow('There is no tool get_everything');

  await call('update_agent', { alias: 'idle', envVars: { KEY: 'a-value-to-keep' } });
  expect((await call('list_agents', {})).answer.agents[0].envVars).toEqual({ KEY: '[REDACTED]' });
  expect((await api.owner.listAuditEvents({ limit: 1 })).events).toMatchObject([{ action: 'updateAgent' }]);
  expect(errors).toEqual([]);
});

test('the real Claude Code calls get_task', async () => {
  const task = await api.owner.submitTask({ repository, instruction: 'Round the totals' });
  const model = await startModelServer([{ run: { server: 'pullwright', tool: 'get_task', input: { id: task.id } } }]);
  onTestFinished(() => model.close());
  const home = tempDir();
  const server = { type: 'http', url: `${api.url}/api/mcp`, headers: { Authorization: `Bearer ${api.token}` } };
  const mcp = ['--strict-mcp-config', '--mcp-config', JSON.stringify({ mcpServers: { pullwright: server } })];
  const claude = join(realpathSync(packagePath('test/tools/node_modules')), '.bin/claude');
  await execa(claude, ['-p', ...mcp, '--allowedTools', 'mcp__pullwright__get_task'], {
    input: 'How is the task going?',
    cwd: home,
    extendEnv: false,
    env: {
      ...model.env,
      HOME: home,
      PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  });
  const answered = model.requests.find(({ turn }) => turn === 1);
  expect(answered?.text).toContain('Round the totals');
  expect(answered?.text).toContain(task.correlationId);
});
