import { createHash } from 'node:crypto';
import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { Environment } from '../../platform/config/index.js';
import type { Gateway } from '../gateway/index.js';
import { choose } from './choose.js';
import { hostInstallations } from './host.js';
import { needsOf } from './needs.js';
import { type Declarations, readDeclarations } from './requests/index.js';
import { createShell } from './shell.js';
import { Store } from './store.js';
import { type Answers, Supply } from './supply.js';
import type { Toolchain, ToolchainQuery, Toolchains } from './types.js';
import { downloadSettings } from './variables.js';

const ANSWER_LIFE_MS = 10 * 60_000;
const DAY_MS = 86_400_000;

export function createToolchains({ environment, gateway }: { environment: Environment; gateway: Gateway }): Toolchains {
  const root = join(environment.dataDir, 'toolchains');
  const scratch = join(root, 'scratch');
  const settings = downloadSettings(environment);
  const declarations = new LRUCache<string, Declarations>({ max: 200, ttl: DAY_MS });
  const answersByPlatform = new Map<string, Answers>();
  const chosenByTask = new LRUCache<string, Toolchain>({ max: 1000, ttl: DAY_MS });

  function supplyFor(query: ToolchainQuery, platform: string): Supply {
    const answers: Answers = answersByPlatform.get(platform) ?? new LRUCache({ max: 200, ttl: ANSWER_LIFE_MS });
    answersByPlatform.set(platform, answers);
    return new Supply({
      shell: createShell({ gateway, scratch, settings }, query),
      store: new Store(join(root, platform)),
      answers,
      sources: settings.sources,
      onHost: async (tool) => (query.provider.sharesHostPrograms ? hostInstallations(tool, environment) : []),
      signal: query.signal,
      onInstall: query.onInstall,
    });
  }

  return {
    async provide(query) {
      const declared = declarations.get(query.revision) ?? (await readDeclarations(query.files, query.revision));
      declarations.set(query.revision, declared);
      const needs = needsOf(declared, query.commands);
      const platform = platformName(query);
      const key = JSON.stringify([query.taskId, platform, needs, declared.problems]);
      const isFirstUse = !chosenByTask.has(key);
      const chosen = chosenByTask.get(key) ?? (await choose(needs, supplyFor(query, platform)));
      chosenByTask.set(key, chosen);
      return { ...chosen, isFirstUse, notes: [...declared.problems, ...chosen.notes] };
    },
    async sweep() {
      for (const name of await readdir(root).catch(() => [])) {
        if (name !== 'scratch') await new Store(join(root, name)).sweep();
      }
      for (const name of await readdir(scratch).catch(() => [])) {
        const found = await stat(join(scratch, name)).catch(() => null);
        if (found && Date.now() - found.mtimeMs > DAY_MS)
          await rm(join(scratch, name), { recursive: true, force: true });
      }
    },
  };
}

/** An image runs the installer, so what it installed is never offered to another image. */
function platformName({ provider, image }: ToolchainQuery): string {
  if (provider.sharesHostPrograms || !image) return provider.name;
  return `${provider.name}-${createHash('sha256').update(image).digest('hex').slice(0, 16)}`;
}
