import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';
import { startModelServer } from '../../support/model-server.js';
import { runDue } from '../../support/scheduled.js';
import { SHOP } from './support.js';

const TOOLS = join(import.meta.dirname, '../../tools/node_modules');
const instruction = 'Refunds are rounded the wrong way';

async function indexedShop(env = {}, files = {}) {
  const instance = await testInstance({ CONTEXT_ANALYSIS: 'true', CONTEXT_ANALYSIS_MIN_FILES: '1', ...env });
  const dir = makeRepository({ ...SHOP, ...files });
  const repository = await instance.repos.add(dir, { watched: true });
  await runDue(instance, 'index');
  return { ...instance, dir, repository };
}

test('a command runs once, and starts from the best files of a stale index that still exist', async () => {
  const { run, dir, search, repository } = await indexedShop();
  commitFiles(dir, { 'README.md': null });
  const task = await run(dir, { instruction, command: 'cat > prompt.txt' });

  const prompt = git(dir, 'show', `${task.commit}:prompt.txt`);
  expect(prompt).toContain('- src/billing/refund.ts (roundRefund)');
  expect(prompt).not.toContain('README.md');
  expect(task.events.filter(({ type }) => type.startsWith('context.'))).toEqual([]);
  expect((await search.status(repository)).status).toBe('queued');
});

describe.skipIf(!process.env.CI && !existsSync(TOOLS))('with a real CLI', () => {
  async function runWith(answers, { env = {}, overrides = {} } = {}) {
    const prompts: string[] = [];
    const model = await startModelServer(({ text, turn }) => {
      if (turn === 0) prompts.push(text);
      if (text.includes('Keyword extraction.')) return answers.keywords;
      return text.includes('Relevance scoring.') ? answers.scores(text) : [{ run: 'echo fixed > fix.txt' }];
    });
    onTestFinished(() => model.close());
    const PATH = `${realpathSync(TOOLS)}/.bin:${dirname(process.execPath)}:/usr/bin:/bin`;
    const workflow = { '.propr/workflow.yml': 'hooks: {after_create: echo set-up-ran}' };
    const shop = await indexedShop({ ...model.env, PATH, ...env }, workflow);
    const task = await shop.run(shop.dir, { instruction, agent: 'codex', model: 'gpt-5.5', overrides });
    expect(task.state).toBe('completed');
    expect(git(shop.dir, 'diff', '--name-only', 'main', task.commit)).toBe('fix.txt');
    return { ...shop, task, prompts, requests: model.requests };
  }

  test('keywords and scores refine the ranking, at the cost of the task and without touching its files', async () => {
    const numberOf = (text, path) => new RegExp(`(\\d+)\\. ${path}`).exec(text)[1];
    const { task, prompts, requests, log } = await runWith({
      keywords: [{ run: 'echo x > stray.txt' }, { say: '**Keywords:** `discount`, cents' }],
      scores: (text) => ({
        say: `FILE ${numberOf(text, 'src/billing/refund')}: 6\nFILE ${numberOf(text, 'src/cart')}: 9\nFILE 99: 10`,
      }),
    });
    expect(prompts.at(-1)).toContain(
      '- src/cart.py (apply_discount_code)\\n- src/billing/refund.ts (roundRefund)\\n\\n',
    );
    expect(task.usage.inputTokens).toBe(100 * requests.length);
    expect(eventsOf(task, 'context.refined')).toMatchObject([{ keywords: ['discount', 'cents'] }]);
    expect(eventsOf(task, 'agent.started')).toHaveLength(1);
    expect((await log(task.id)).match(/^set-up-ran/gm)).toHaveLength(1);
  });

  test.for([
    ['an unusable answer', { say: 'No idea.' }, {}, 'held no keywords'],
    ['a silent model', { hang: true }, { env: { CONTEXT_ANALYSIS_TIMEOUT_MS: '300' } }, 'longer than 300 ms'],
    [
      'a dear answer',
      { say: 'KEYWORDS: cart', usage: { output: 10_000 } },
      { overrides: { maxCostUsd: 1 } },
      'its share',
    ],
  ])('after %s the plain ranking is used', async ([, keywords, options, reason]) => {
    const { task, prompts } = await runWith({ keywords }, options);
    expect(eventsOf(task, 'context.unrefined')).toMatchObject([{ message: expect.stringContaining(reason) }]);
    expect(prompts.at(-1)).toContain('- src/billing/refund.ts (roundRefund)\\n- README.md');
  });

  test('a small repository is not analysed', async () => {
    const { prompts } = await runWith({}, { env: { CONTEXT_ANALYSIS_MIN_FILES: undefined } });
    expect(prompts).toEqual([expect.stringContaining('- src/billing/refund.ts')]);
  });
});
