import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { referencePage } from '../../../src/app/service/reference.js';

test('the configuration reference is up to date (npm run docs remakes it)', () => {
  expect(readFileSync(new URL('../../../docs/operating/configuration.md', import.meta.url), 'utf8')).toBe(
    referencePage(),
  );
});
