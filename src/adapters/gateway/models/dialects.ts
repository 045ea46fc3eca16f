import { streamFailure } from './failure.js';
import { readGemini } from './gemini.js';
import { countOf, isObject, type JsonObject, objectOf, objectsOf, textOf } from './json.js';
import type { Reading } from './reading.js';
import type { Dialect } from './routes.js';

interface Reader {
  /** Null for a keep-alive. */
  event(event: JsonObject): Reading | null;
  whole(answer: JsonObject): Reading;
}

const failureOf = (error: unknown): Reading => ({ failure: streamFailure(error), last: true });

function servedBy(answer: JsonObject): Reading {
  const { speed, inference_geo: region } = objectOf(answer.usage);
  const said = Object.entries({ servedModel: answer.model, serviceTier: answer.service_tier, speed, region });
  return { served: Object.fromEntries(said.filter(([, value]) => textOf(value))) };
}

function anthropicUsage(usage: unknown): Reading {
  if (!isObject(usage)) return {};
  // Server-side compaction is billed in `iterations` and left out of the totals beside it.
  const steps = objectsOf(usage.iterations);
  const total = (name: string, group?: string) => {
    const countIn = (counts: JsonObject) => countOf((group ? objectOf(counts[group]) : counts)[name]);
    return Math.max(
      countIn(usage),
      steps.reduce((sum, step) => sum + countIn(step), 0),
    );
  };
  const tokens = {
    inputTokens: total('input_tokens'),
    outputTokens: total('output_tokens'),
    cacheReadTokens: total('cache_read_input_tokens'),
    cacheWriteTokens: total('cache_creation_input_tokens'),
    cacheWrite1hTokens: total('ephemeral_1h_input_tokens', 'cache_creation'),
    webSearches: total('web_search_requests', 'server_tool_use'),
  };
  return { tokens, outputCounted: true };
}

/** OpenAI's input count includes the cached tokens. */
function openAiUsage(usage: unknown, input: string, output: string): Reading {
  if (!isObject(usage)) return {};
  const details = objectOf(usage[`${input}_details`]);
  const cacheReadTokens = countOf(details.cached_tokens);
  const cacheWriteTokens = countOf(details.cache_write_tokens);
  const inputTokens = Math.max(0, countOf(usage[input]) - cacheReadTokens - cacheWriteTokens);
  // Some compatible servers count reasoning only in the total.
  const outputTokens = Math.max(countOf(usage[output]), countOf(usage.total_tokens) - countOf(usage[input]));
  const audio = {
    audioInputTokens: countOf(details.audio_tokens),
    audioOutputTokens: countOf(objectOf(usage[`${output}_details`]).audio_tokens),
  };
  return { tokens: { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens, ...audio }, outputCounted: true };
}

const CUT_SHORT = ['refusal', 'content_filter', 'max_tokens', 'max_output_tokens', 'length'];
const cutShortBy = (reason: unknown): Reading => ({ cutShort: CUT_SHORT.find((known) => known === reason) });

const joinedText = (blocks: unknown) =>
  objectsOf(blocks)
    .map((block) => textOf(block.text))
    .join('');

const messages: Reader = {
  event(event) {
    const delta = objectOf(event.delta);
    const message = objectOf(event.message);
    switch (event.type) {
      case 'ping':
        return null;
      case 'message_start':
        return { ...servedBy(message), ...anthropicUsage(message.usage), outputCounted: false };
      case 'content_block_start':
        return { outputBegan: true };
      case 'content_block_delta':
        return { text: textOf(delta.text), otherOutput: textOf(delta.thinking) + textOf(delta.partial_json) };
      case 'message_delta':
        return {
          ...anthropicUsage(event.usage),
          ...cutShortBy(delta.stop_reason),
          toolRequested: delta.stop_reason === 'tool_use',
        };
      case 'message_stop':
        return { last: true };
      case 'error':
        return failureOf(event.error);
      default:
        return {};
    }
  },
  whole: (answer) => ({
    ...servedBy(answer),
    ...anthropicUsage(answer.usage),
    ...cutShortBy(answer.stop_reason),
    text: joinedText(answer.content),
    toolRequested: answer.stop_reason === 'tool_use',
  }),
};

const CLIENT_TOOL_CALL = /^(function|custom_tool|local_shell|shell|apply_patch|computer)_call$/;
const isToolCall = (item: JsonObject) => CLIENT_TOOL_CALL.test(textOf(item.type));

function responsesUsage(answer: JsonObject): Reading {
  const itemTypes = objectsOf(answer.output).map((item) => textOf(item.type));
  return {
    ...servedBy(answer),
    ...openAiUsage(answer.usage, 'input_tokens', 'output_tokens'),
    ...cutShortBy(objectOf(answer.incomplete_details).reason),
    itemTypes,
  };
}

const responses: Reader = {
  event(event) {
    const answer = objectOf(event.response);
    switch (event.type) {
      case 'keepalive':
      case 'ping':
        return null;
      case 'response.output_text.delta':
        return { text: textOf(event.delta) };
      case 'response.output_item.added':
        return { outputBegan: true };
      case 'response.output_item.done':
        return { toolRequested: isToolCall(objectOf(event.item)), itemType: textOf(objectOf(event.item).type) };
      case 'response.completed':
      case 'response.incomplete':
        return { ...responsesUsage(answer), toolRequested: objectsOf(answer.output).some(isToolCall), last: true };
      case 'response.failed':
        return { ...responsesUsage(answer), ...failureOf(answer.error) };
      case 'error':
        return failureOf(event.error ?? event);
      default:
        return { otherOutput: textOf(event.delta) };
    }
  },
  whole: (answer) => ({
    ...responsesUsage(answer),
    text: joinedText(objectsOf(answer.output).flatMap((item) => (item.type === 'message' ? item.content : []))),
    toolRequested: objectsOf(answer.output).some(isToolCall),
  }),
};

function readChat(answer: JsonObject): Reading {
  if (answer.error) return failureOf(answer.error);
  const parts = objectsOf(answer.choices).map((choice) => objectOf(choice.delta ?? choice.message));
  const calls = parts.flatMap((part) => objectsOf(part.tool_calls));
  const reasoning = parts.map((part) => textOf(part.reasoning_content ?? part.reasoning));
  return {
    ...servedBy(answer),
    ...openAiUsage(answer.usage, 'prompt_tokens', 'completion_tokens'),
    ...cutShortBy(objectsOf(answer.choices)[0]?.finish_reason),
    // Mistral's content can be a list of blocks.
    text: parts.map((part) => textOf(part.content) + joinedText(part.content)).join(''),
    otherOutput: [...reasoning, ...calls.map((call) => textOf(objectOf(call.function).arguments))].join(''),
    toolRequested: calls.length > 0,
    stopped: objectsOf(answer.choices).some((choice) => choice.finish_reason),
  };
}

export const readers: Record<Dialect, Reader> = {
  messages,
  responses,
  chat: { event: readChat, whole: readChat },
  gemini: { event: readGemini, whole: readGemini },
};
