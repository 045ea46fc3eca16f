import { messageOf, PullwrightError } from '../../contract/index.js';
import { type Environment, type Logger, variable } from '../../platform/config/index.js';
import { bubblewrapVariables, createBubblewrap } from './bubblewrap/index.js';
import { createDocker, dockerVariables } from './docker/index.js';
import type { ProviderContext } from './lifecycle.js';
import { RunFolders } from './run-folders.js';
import type { Sandboxes, SandboxProvider } from './types.js';
import { commonVariables } from './variables.js';

const implementations: Record<string, (context: ProviderContext) => SandboxProvider> = {
  bubblewrap: createBubblewrap,
  docker: createDocker,
};

export const sandboxNames = Object.keys(implementations);

export const sandboxVariables = {
  PROPR_SANDBOX: variable.choice('The sandbox that agents run in.', sandboxNames, 'bubblewrap'),
  ...commonVariables,
  ...bubblewrapVariables,
  ...dockerVariables,
};

export function createSandboxes({ environment, logger }: { environment: Environment; logger: Logger }): Sandboxes {
  const { PROPR_SANDBOX } = environment.read(sandboxVariables);
  const context = (name: string) => ({ environment, logger, folders: new RunFolders(environment, name) });
  const providers = new Map(Object.entries(implementations).map(([name, create]) => [name, create(context(name))]));
  return {
    get(name = PROPR_SANDBOX) {
      const provider = providers.get(name.trim().toLowerCase());
      if (provider) return provider;
      throw new PullwrightError('invalid_config', `There is no sandbox "${name}"; use ${sandboxNames.join(' or ')}.`);
    },
    async sweep() {
      for (const provider of providers.values()) {
        await provider.sweep().catch((error) => {
          logger.warn({ sandbox: provider.name, error: messageOf(error) }, 'could not sweep what dead workers left');
        });
      }
    },
  };
}
