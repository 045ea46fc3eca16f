import { LRUCache } from 'lru-cache';
import { PullwrightError } from '../../contract/index.js';
import type { Account } from './account.js';
import type { Roster } from './roster.js';
import type { Readiness } from './types.js';

const CLI_RECHECK_MS = 30_000;

const unlessRefused = (error: unknown) => (error instanceof PullwrightError ? null : Promise.reject(error));

/** Tells what this machine has for each agent. Every claim asks, and a look into an image is slow, so that is kept. */
export function readinessReader(roster: Roster): () => Promise<Map<string, Readiness>> {
  const installed = new LRUCache<string, boolean, Account>({
    max: 100,
    ttl: CLI_RECHECK_MS,
    allowStale: true,
    fetchMethod: async (_key, _stale, { context }) => (await roster.isInstalled(context).catch(unlessRefused)) ?? false,
  });
  return async () => {
    const levels = new Map<string, Readiness>();
    for (const account of await roster.possible()) {
      const hasCli = await installed.fetch(`${account.type} ${account.dockerImage}`, { context: account });
      levels.set(
        account.alias,
        hasCli ? ((await roster.readiness(account).catch(unlessRefused)) ?? 'nothing') : 'no_cli',
      );
    }
    return levels;
  };
}
