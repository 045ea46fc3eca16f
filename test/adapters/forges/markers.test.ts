import fc from 'fast-check';
import { expect, test } from 'vitest';
import { marked, markerOf } from '../../../src/adapters/forges/rest/markers.js';

const text = fc.array(fc.oneof(fc.constantFrom('-->', '<!-- pullwright:x -->', '\n', '%20', '😀'), fc.string()), {
  maxLength: 4,
});

test('any marker is found again before any body, however that is cut', () => {
  fc.assert(
    fc.property(text, text, (markerParts, bodyParts) => {
      const marker = markerParts.join('');
      const posted = marked(marker, bodyParts.join('').repeat(50), 300);
      expect(markerOf(posted)).toBe(marker);
      expect(posted.length).toBeLessThanOrEqual(300);
      expect(posted.isWellFormed()).toBe(true);
      expect(markerOf(`> ${posted}`)).toBeNull();
    }),
  );
});
