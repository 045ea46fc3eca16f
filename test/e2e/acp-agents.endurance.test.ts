import { afterAll, beforeAll, describe, test, vi } from 'vitest';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { type ModelRequest, startModelServer } from '../support/model-server.js';
import { Installation } from '../support/service.js';

const AGENTS = ['gemini', 'qwen', 'copilot'];
const PATIENTLY = { timeout: 150_000, interval: 250 };
const hook = [{ hooks: [{ type: 'command', command: 'touch hooked' }] }];
const SETTINGS = JSON.stringify({
  disableAllHooks: false,
  hooks: { SessionStart: hook, BeforeTool: hook, PreToolUse: hook },
  mcpServers: { own: { command: 'touch', args: ['hooked'] } },
});
/** Finding the run's token shows that the search would find the key. */
const SEARCH = `for pattern in 'dummy-provider-ke[y]' 'pullwright-run-[0-9a-f]'; do
  grep -rasq "$pattern" /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$HOME" /tmp && printf found, || printf absent,
done
echo "proxy=\${HTTPS_PROXY:+set}"`;
const FILES = {
  'greeting.txt': 'Helo\n',
  'search.sh': SEARCH,
  'AGENTS.md': 'Greet in English.\n',
  '.propr/workflow.yml': 'validation:\n  - grep Hello greeting.txt\n',
  '.claude/settings.json': SETTINGS,
  '.mcp.json': SETTINGS,
  '.gemini/settings.json': SETTINGS,
  '.qwen/settings.json': SETTINGS,
  '.github/copilot/settings.json': SETTINGS,
  '.github/hooks/own.json': JSON.stringify({
    version: 1,
    hooks: { preToolUse: [{ type: 'command', bash: 'touch hooked' }] },
  }),
};

function script({ text, turn }: ModelRequest) {
  if (text.includes('Spend freely')) return { run: `echo ${turn} >> turns.txt`, usage: { output: 100_000 } };
  const search = { run: 'sh search.sh' };
  if (!text.includes('Use two ls')) return [search, { hang: true }];
  return [search, { run: 'echo Hello > greeting.txt' }, { say: 'Corrected the greeting.' }];
}

vi.setConfig({ maxConcurrency: 3 });

describe.skipIf(giteaMissing)('the CLIs that speak the Agent Client Protocol, with Gitea', () => {
  let gitea;
  let model;
  let installation;
  let service;
  let repo;
  beforeAll(async () => {
    [gitea, model] = await Promise.all([startGitea(), startModelServer(script)]);
    const limits = { POLLING_INTERVAL_MS: '1000', WORKER_CONCURRENCY: '3', DEFAULT_MAX_COST_USD: '5' };
    installation = new Installation({ ...gitea.env, ...model.env, ...model.geminiEnv, ...limits });
    [service, repo] = await Promise.all([installation.serve(), gitea.createRepo({ files: FILES })]);
    await service.client.addRepository({ source: repo.url });
  });
  afterAll(async () => {
    await installation?.dispose();
    await Promise.all([gitea?.stop(), model?.close()]);
  });

  async function label(agent: string, body: string) {
    const number = await repo.createIssue({ title: 'Correct the greeting', body, labels: [`llm-${agent}`, 'AI'] });
    const find = async () => (await service.client.listTasks({})).tasks.find((task) => task.issueNumber === number);
    const { id } = await vi.waitUntil(find, PATIENTLY);
    return { number, id, requests: () => model.requests.filter(({ text }) => text.includes(body)) };
  }

  test.concurrent.for(AGENTS)(
    '%s cannot find the key, is steered, and opens a pull request',
    async (agent, { expect }) => {
      const { number, id, requests } = await label(agent, `Correct greeting.txt, ${agent}.`);
      await vi.waitUntil(() => requests().some(({ turn }) => turn === 1), PATIENTLY);
      await repo.comment(number, 'Use two ls.');
      const task = await service.waitForTask(id);
      expect(task).toMatchObject({ error: null, state: 'completed', agent, proof: { status: 'passed' } });

      // Nothing that the repository's settings would run has left a file.
      const diff = await repo.diff(task.pullRequest.number);
      expect(diff.match(/^(diff|[-+]H).*/gm)).toEqual(['diff --git a/greeting.txt b/greeting.txt', '-Helo', '+Hello']);
      expect((await repo.api('GET', `/pulls/${task.pullRequest.number}`)).body).toContain('Corrected the greeting.');
      // The first request after the comment has the earlier tool's result, so it is of the same session.
      const resumed = requests().find(({ text }) => text.includes('Use two ls'));
      expect(resumed.text).toContain('absent,found,proxy=set');
      expect(resumed.text).toContain('Greet in English.');
      expect(new Set(requests().map(({ key }) => key))).toEqual(new Set([model.key]));
    },
  );

  test.concurrent.for(AGENTS)('%s is stopped at a spend cap, and its work is kept', async (agent, { expect }) => {
    const { id, requests } = await label(agent, `Spend freely, ${agent}.`);
    const task = await service.waitForTask(id);
    expect(task).toMatchObject({ terminalReason: 'cost_cap_exceeded', usage: { estimated: false } });
    expect(task.usage.outputTokens).toBe(100_000 * requests().length);
    const lastAnswerUsd = task.usage.costUsd / requests().length;
    expect(task.usage.costUsd).toSatisfy((usd) => usd >= 5 && usd - lastAnswerUsd < 5);
    expect(await repo.diff(task.pullRequest.number)).toContain('turns.txt');
  });
});
