import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createCipher } from '../../../src/platform/secrets/cipher.js';

const cipher = createCipher('the root');
const failure = expect.objectContaining({ code: 'decryption_failed' });

test('opens what it sealed, and nothing that was changed or cut', () => {
  fc.assert(
    fc.property(fc.uint8Array(), fc.nat(), (bytes, place) => {
      const sealed = cipher.seal('agent', 'row', Buffer.from(bytes));
      expect(cipher.open('agent', 'row', sealed)).toEqual(Buffer.from(bytes));
      expect(() => cipher.open('agent', 'row', sealed.subarray(0, place % sealed.length))).toThrow(failure);
      sealed[place % sealed.length] ^= 1;
      expect(() => cipher.open('agent', 'row', sealed)).toThrow(failure);
    }),
  );
});

test('a value opens only under its own root, domain and binding', () => {
  const sealed = cipher.seal('agent', 'row', Buffer.from('value'));
  expect(cipher.seal('agent', 'row', Buffer.from('value'))).not.toEqual(sealed);
  expect(() => createCipher('another root').open('agent', 'row', sealed)).toThrow(failure);
  expect(() => cipher.open('repo', 'row', sealed)).toThrow(failure);
  expect(() => cipher.open('agent', 'other', sealed)).toThrow(failure);
});
