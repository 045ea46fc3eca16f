import { httpFailure } from './failure.js';
import { countOf, isObject, type JsonObject, objectOf, objectsOf, textOf } from './json.js';
import type { Reading } from './reading.js';

const MAX_REASON_CHARS = 100;

/** A piece of a stream has the form of a whole answer, with running totals. */
export function readGemini(answer: JsonObject): Reading {
  if (answer.error) {
    const status = countOf(objectOf(answer.error).code) || 500;
    return { failure: httpFailure(status, {}, JSON.stringify(answer)), last: true };
  }
  const candidates = objectsOf(answer.candidates);
  const parts = candidates.flatMap(({ content }) => objectsOf(objectOf(content).parts));
  const calls = parts.flatMap(({ functionCall }) => (functionCall ? JSON.stringify(functionCall) : []));
  const textsOf = (isThought: boolean) =>
    parts.flatMap((part) => (Boolean(part.thought) === isThought ? textOf(part.text) : []));
  const reasons = [objectOf(answer.promptFeedback).blockReason, ...candidates.map(({ finishReason }) => finishReason)];
  const reason = textOf(reasons.find(Boolean)).slice(0, MAX_REASON_CHARS);
  const stopped = reason !== '';
  const searches = candidates.flatMap(({ groundingMetadata }) => objectOf(groundingMetadata).webSearchQueries ?? []);
  const hasImage = parts.some(({ inlineData }) => textOf(objectOf(inlineData).mimeType).startsWith('image/'));
  return {
    ...(textOf(answer.modelVersion) && { served: { servedModel: textOf(answer.modelVersion) } }),
    ...usageOf(answer.usageMetadata, stopped),
    text: textsOf(false).join(''),
    otherOutput: [...textsOf(true), ...calls].join(''),
    outputBegan: parts.length > 0,
    toolRequested: calls.length > 0,
    itemTypes: searches.map(() => 'web_search_call'),
    ...(hasImage && { itemType: 'image_generation_call' }),
    stopped,
    ...(stopped && reason !== 'STOP' && { cutShort: reason }),
  };
}

/** The prompt's count includes the cached tokens; thoughts and the results of Google's own tools are counted apart. */
function usageOf(usage: unknown, stopped: boolean): Reading {
  if (!isObject(usage)) return {};
  const input = countOf(usage.promptTokenCount) + countOf(usage.toolUsePromptTokenCount);
  const output = countOf(usage.candidatesTokenCount) + countOf(usage.thoughtsTokenCount);
  const cacheReadTokens = countOf(usage.cachedContentTokenCount);
  const audioIn = (details: unknown) =>
    countOf(objectsOf(details).find(({ modality }) => modality === 'AUDIO')?.tokenCount);
  const tokens = {
    inputTokens: Math.max(0, input - cacheReadTokens),
    outputTokens: Math.max(output, countOf(usage.totalTokenCount) - input),
    cacheReadTokens,
    cacheWriteTokens: 0,
    audioInputTokens: audioIn(usage.promptTokensDetails),
    audioOutputTokens: audioIn(usage.candidatesTokensDetails),
  };
  // Early pieces may count the prompt without saying how much of it was cached.
  return { tokens, replacesInput: input > 0, outputCounted: stopped || output > 0 };
}
