import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { PullwrightError } from '../../contract/index.js';
import type { Cipher } from './types.js';

const FORMAT = Buffer.of(1);
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const BODY_START = FORMAT.length + NONCE_BYTES;

/** AES-256-GCM under one derived key for each domain. A sealed value is format, nonce, ciphertext and tag. */
export function createCipher(root: string): Cipher {
  const keyOf = (domain: string) => Buffer.from(hkdfSync('sha256', root, 'pullwright', domain, 32));
  return {
    seal(domain, binding, plain) {
      const nonce = randomBytes(NONCE_BYTES);
      const cipher = createCipheriv('aes-256-gcm', keyOf(domain), nonce);
      cipher.setAAD(Buffer.concat([FORMAT, Buffer.from(binding)]));
      return Buffer.concat([FORMAT, nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
    },
    open(domain, binding, sealed) {
      try {
        const nonce = sealed.subarray(FORMAT.length, BODY_START);
        const decipher = createDecipheriv('aes-256-gcm', keyOf(domain), nonce, { authTagLength: TAG_BYTES });
        decipher.setAAD(Buffer.concat([sealed.subarray(0, FORMAT.length), Buffer.from(binding)]));
        decipher.setAuthTag(sealed.subarray(BODY_START).subarray(-TAG_BYTES));
        const plain = decipher.update(sealed.subarray(BODY_START, -TAG_BYTES));
        decipher.final();
        return plain;
      } catch (cause) {
        throw new PullwrightError(
          'decryption_failed',
          `A stored secret (${domain}) is damaged or was encrypted under another root key; set it again, or restore the database and its key together.`,
          { cause },
        );
      }
    },
  };
}
