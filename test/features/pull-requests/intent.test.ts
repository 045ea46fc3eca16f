import { expect, test } from 'vitest';
import { readIntent } from '../../../src/engine/intake/index.js';

test.for(['LGTM', 'Thanks! 🎉', '👍🏽', '❤️', ':+1:', '+1'])('%j lets a merge go on', async (body) => {
  expect(await readIntent(body)).toBe('courtesy');
});

test.for(['👎', '🛑', 'ok ❌', ':-1:', '-1', '```\nTypeError: x is undefined\n```'])('%j holds it', async (body) => {
  expect(await readIntent(body)).toBe('other');
});
