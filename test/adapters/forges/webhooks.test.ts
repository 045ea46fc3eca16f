import fc from 'fast-check';
import { expect, test } from 'vitest';
import { verifyWebhookSignature } from '../../../src/adapters/forges/index.js';
import { forgesWith } from './support.js';

test('only the right signature over the very bytes passes', () => {
  // The example in GitHub's documentation.
  const [secret, body] = ["It's a Secret to Everybody", Buffer.from('Hello, World!')];
  const signature = 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
  const signed = (value: string) => new Headers({ 'x-hub-signature-256': value });
  expect(verifyWebhookSignature(secret, signed(signature), body)).toBe(true);
  expect(verifyWebhookSignature(secret, signed(signature), Buffer.from('Hello, World!\n'))).toBe(false);
  expect(verifyWebhookSignature('other', signed(signature), body)).toBe(false);
  for (const headers of [new Headers(), signed('sha256='), signed('é'.repeat(signature.length))]) {
    expect(verifyWebhookSignature(secret, headers, body)).toBe(false);
  }
});

const read = (payload: unknown) =>
  forgesWith({}).readWebhook(new Headers({ 'x-github-event': 'any', 'x-github-delivery': 'd1' }), payload);

test('a delivery names its repository, and its issue or pull request if it has one', () => {
  const repository = { full_name: 'acme/shop' };
  expect(read({ repository, issue: { number: 3 } })).toEqual({
    deliveryId: 'd1',
    repository: { forge: 'github', name: 'acme/shop' },
    number: 3,
  });
  expect(read({ repository, pull_request: { number: 4 } })).toMatchObject({ number: 4 });
  expect(read({ repository, issue: { number: '../1' } })).toMatchObject({ number: null });
});

test('any other JSON says nothing', () => {
  fc.assert(fc.property(fc.jsonValue(), (payload) => void expect(read(payload)).toBeNull()));
});
