import { createHmac } from 'node:crypto';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { forgesWith } from './support.js';

const SECRET = "It's a Secret to Everybody";
const deliver = (body: string, signature: string | null, secret = SECRET) => {
  const headers = new Headers({
    'x-github-event': 'any',
    ...(signature !== null && { 'x-hub-signature-256': signature }),
  });
  return forgesWith({}).readWebhook(secret, headers, Buffer.from(body));
};

test('only the right signature over the very bytes passes', () => {
  // The example in GitHub's documentation.
  const signature = 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
  expect(() => deliver('Hello, World!', signature)).toThrow('not JSON');
  expect(() => deliver('Hello, World!\n', signature)).toThrow('signature is wrong');
  expect(() => deliver('Hello, World!', signature, 'other')).toThrow('signature is wrong');
  for (const wrong of [null, 'sha256=', 'é'.repeat(signature.length)]) {
    expect(() => deliver('Hello, World!', wrong)).toThrow('signature is wrong');
  }
});

function read(payload: unknown) {
  const body = JSON.stringify(payload);
  return deliver(body, `sha256=${createHmac('sha256', SECRET).update(body).digest('hex')}`);
}

test('a delivery names its repository, and its issue or pull request if it has one', () => {
  const repository = { full_name: 'acme/shop' };
  expect(read({ repository, issue: { number: 3 } })).toEqual({
    repository: { forge: 'github', name: 'acme/shop' },
    about: { issueKey: '3' },
  });
  expect(read({ repository, pull_request: { number: 4 } }).about).toEqual({ pullNumber: 4 });
  expect(read({ repository, issue: { number: 4, pull_request: {} } }).about).toEqual({ pullNumber: 4 });
  expect(read({ repository, issue: { number: '../1' } }).about).toBeNull();
});

test('any other JSON says nothing', () => {
  fc.assert(fc.property(fc.jsonValue(), (payload) => void expect(read(payload)).toBeNull()));
});
