import { defineConfig } from 'vitest/config';

/** These give up root, which a process cannot take back. */
const AS_USER = 'test/**/*-user.test.ts';
/** CI runs these after `npm test`, which they would take past ten minutes. */
const ENDURANCE = 'test/**/*.endurance.test.ts';

export default defineConfig({
  test: {
    // More than two cores' worth, since the tests often wait for a server or a sandbox.
    maxWorkers: 4,
    setupFiles: ['test/support/each-file.ts'],
    testTimeout: 180_000,
    hookTimeout: 180_000,
    expect: { requireAssertions: true, poll: { timeout: 90_000, interval: 100 } },
    projects: [
      // Loading the source anew for each file would take a fifth of the suite's time.
      {
        extends: true,
        test: {
          name: 'shared',
          include: ['test/**/*.test.ts'],
          exclude: ['**/node_modules/**', AS_USER, ENDURANCE],
          isolate: false,
        },
      },
      { extends: true, test: { name: 'as-user', include: [AS_USER] } },
      { extends: true, test: { name: 'endurance', include: [ENDURANCE], fileParallelism: false } },
    ],
  },
});
