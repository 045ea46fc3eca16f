import { expect, test } from 'vitest';
import { roundPrompt } from '../../../src/features/goals/prompt.js';

const promptWith = (texts: string[]) =>
  roundPrompt({
    objective: 'Port the tests',
    rounds: [],
    messages: texts.map((text) => ({ text, round: 1 })),
  } as never);

test('an early instruction still applies after many short messages', () => {
  const later = Array.from({ length: 100 }, (_, index) => `Message ${index}`);
  expect(promptWith(['Leave the browser tests alone', ...later])).toContain('Leave the browser tests alone');
});

test('long messages make a bounded prompt, which has the newest', () => {
  const prompt = promptWith(Array.from({ length: 50 }, (_, index) => `Message ${index}.`.padEnd(10_000, 'x')));
  expect(prompt).toContain('Message 30.');
  expect(prompt).not.toContain('Message 29.');
});
