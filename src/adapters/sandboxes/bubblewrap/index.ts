import { isAbsolute } from 'node:path';
import { z } from 'zod';
import { hasCode, PullwrightError } from '../../../contract/index.js';
import { variable } from '../../../platform/config/index.js';
import { findProgram, isWithin, searchPath } from '../host.js';
import { type ProviderContext, startSandbox } from '../lifecycle.js';
import { trialFinding, tryOut } from '../try-out.js';
import type { SandboxProvider } from '../types.js';
import { chooseIdentity, enclose } from './enclosure.js';
import { describeMounts, layOut } from './filesystem.js';
import { chooseLimiter, type Limiter } from './limits.js';
import { findToolchains } from './toolchains.js';

export const bubblewrapVariables = {
  PROPR_SANDBOX_PATHS: variable.custom(
    'More host folders to mount read-only in bubblewrap.',
    'absolute paths, separated by colons or commas (~ and $HOME are not expanded)',
    z
      .string()
      .default('')
      .transform((paths) => paths.split(/\s*[:,\n]\s*/).filter(Boolean))
      .refine((paths) => paths.every(isAbsolute)),
  ),
};

export function createBubblewrap(context: ProviderContext): SandboxProvider {
  const { environment, folders } = context;
  const { PROPR_SANDBOX_PATHS } = environment.read(bubblewrapVariables);
  let chosen: Promise<Limiter> | undefined;

  const provider: SandboxProvider = {
    name: 'bubblewrap',
    sharesHostPrograms: true,
    async start(spec) {
      const bwrap = findProgram('bwrap', searchPath(environment));
      if (!bwrap) {
        const message =
          'bubblewrap is not installed; run "sudo apt-get install bubblewrap", or set PROPR_SANDBOX=docker.';
        throw new PullwrightError('sandbox_unavailable', message);
      }
      const onHost = spec.path?.filter((folder) => !spec.mounts.some(({ target }) => isWithin(folder, target)));
      const toolchains = findToolchains(environment, spec.programs, PROPR_SANDBOX_PATHS, onHost);
      const identity = chooseIdentity();
      chosen ??= chooseLimiter(environment);
      const limiter = await chosen;
      const { variables } = toolchains;
      return startSandbox(context, spec, {
        mounts: (common, folder) => layOut(common, toolchains, folder, identity.inside),
        enclose: (mounts, folder) => enclose({ bwrap, folder, spec, mounts, variables, identity, limiter }),
      });
    },
    verify: () => tryOut(provider, folders),
    async hasProgram(program) {
      try {
        findToolchains(environment, [program], PROPR_SANDBOX_PATHS);
        return true;
      } catch (error) {
        if (hasCode(error, 'agent_unavailable')) return false;
        throw error;
      }
    },
    async diagnose() {
      const trial = await trialFinding(provider);
      if (trial.status !== 'ok' || !chosen) return [trial];
      const detail = describeMounts(findToolchains(environment, [], PROPR_SANDBOX_PATHS));
      return [trial, (await chosen).finding, { subject: 'sandbox mounts (bubblewrap)', status: 'ok', detail }];
    },
    // Processes need no sweeping: they end when their worker's connection closes.
    sweep: () => folders.sweep(),
  };
  return provider;
}
