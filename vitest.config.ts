import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/seed-properties.ts'],
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 50 } },
  },
});
