import fc from 'fast-check';
import { afterAll, vi } from 'vitest';

fc.configureGlobal({ seed: 20261225 });

// The next file runs in the same process.
afterAll(() => void vi.restoreAllMocks().useRealTimers().unstubAllEnvs());
