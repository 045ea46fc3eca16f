import { test } from 'vitest';
import { scriptedModel, workbench } from './workbench.js';

const usageMetadata = { promptTokenCount: 10, totalTokenCount: 10 };
const incomplete = (reason) => ({ id: 'r', status: 'incomplete', incomplete_details: { reason }, output: [] });

test.for([
  ['gemini', 'MAX_TOKENS', { candidates: [{ finishReason: 'MAX_TOKENS' }], usageMetadata }],
  ['gemini', 'PROHIBITED_CONTENT', { promptFeedback: { blockReason: 'PROHIBITED_CONTENT' }, usageMetadata }],
  ['qwen', 'content_filter', { choices: [{ index: 0, delta: {}, finish_reason: 'content_filter' }] }],
  ['copilot', 'content_filter', { type: 'response.incomplete', response: incomplete('content_filter') }],
])('%s has not finished after %s, although it says so', async ([agent, reason, endWith], context) => {
  const last = { say: endWith.promptFeedback ? '' : 'Half', endWith };
  const model = await scriptedModel(context, [{ run: 'printf work > work.txt' }, last]);
  const bench = await workbench(context, { env: { ...model.env, ...model.geminiEnv } });
  const { ending, file } = await bench.agent({ agent: { agent } });
  const failed = {
    kind: 'failed',
    cause: 'agent',
    message: context.expect.stringContaining(`last answer (${reason})`),
  };
  context.expect(ending).toMatchObject(reason === 'MAX_TOKENS' ? { kind: 'interrupted', reason: 'max_turns' } : failed);
  context.expect(file('work.txt')).toBe('work');
});
