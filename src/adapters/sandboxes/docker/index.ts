import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { type Finding, PullwrightError } from '../../../contract/index.js';
import type { Environment } from '../../../platform/config/index.js';
import { accountMounts, loginPathMounts } from '../launch.js';
import { type ProviderContext, startSandbox } from '../lifecycle.js';
import { temporaryMounts } from '../mounts.js';
import { agentUser } from '../ownership.js';
import { trialFinding, tryOut } from '../try-out.js';
import type { Sandbox, SandboxProvider } from '../types.js';
import { describeLimits, readLimits } from '../variables.js';
import { runContainer } from './container.js';
import { docker, findClient, removeContainer } from './engine.js';
import { programLister } from './programs.js';
import { noSubmountsOption } from './submounts.js';
import { dockerVariables } from './variables.js';

export { dockerVariables };

/** Arguments for a shell that prints the first of the programs after them that it cannot find. */
const FIRST_MISSING = ['-c', 'for name do command -v -- "$name" >/dev/null || { echo "$name"; break; }; done', 'sh'];

const MOUNTS: Finding = {
  subject: 'sandbox mounts (docker)',
  status: 'ok',
  detail: "none of the host's programs; only the task's own folders in the data directory",
};

export function createDocker(context: ProviderContext): SandboxProvider {
  const { environment, folders } = context;
  const { AGENT_DOCKER_IMAGE } = environment.read(dockerVariables);
  const programsIn = programLister(environment);

  const provider: SandboxProvider = {
    name: 'docker',
    sharesHostPrograms: false,
    imageCommand: 'pullwright image build',
    async start(spec) {
      const client = findClient(environment);
      const image = spec.image ?? AGENT_DOCKER_IMAGE;
      const noSubmounts = spec.mounts.some((mount) => mount.withoutSubmounts)
        ? await noSubmountsOption(client)
        : undefined;
      const sandbox = await startSandbox(context, spec, {
        mounts: (common, folder) => [
          ...accountMounts(folder, agentUser()),
          ...loginPathMounts(folder, spec),
          ...temporaryMounts(folder.path),
          ...common,
        ],
        enclose: (mounts, { name }) => runContainer({ environment, client, name, image, spec, mounts, noSubmounts }),
      });
      const missing = await firstMissing(sandbox, spec.programs);
      if (!missing) return sandbox;
      await sandbox.close();
      const message = `${missing} is not in the image ${image}; run "pullwright image build", or choose an image that has it.`;
      throw new PullwrightError('agent_unavailable', message);
    },
    verify: (image) => tryOut(provider, folders, image),
    hasProgram: async (program, image = AGENT_DOCKER_IMAGE) => (await programsIn(image)).has(program),
    async diagnose() {
      const trial = await trialFinding(provider);
      return trial.status === 'ok'
        ? [trial, await limitsFinding(environment), MOUNTS, ...networkFindings(environment)]
        : [trial];
    },
    sweep: () => folders.sweep((name) => removeContainer(findClient(environment), name)),
  };
  return provider;
}

async function firstMissing(sandbox: Sandbox, programs: string[]): Promise<string> {
  if (programs.length === 0) return '';
  const { stdout, stderr } = sandbox.exec({ argv: ['/bin/sh', ...FIRST_MISSING, ...programs], env: {} });
  stderr.resume();
  return (await text(stdout)).trim();
}

const supportSchema = z.object({ MemoryLimit: z.boolean(), CpuCfsQuota: z.boolean(), PidsLimit: z.boolean() });

/** An engine drops a limit that its kernel lacks, with no more than a warning. */
async function limitsFinding(environment: Environment): Promise<Finding> {
  const subject = 'sandbox limits (docker)';
  const info = await docker(findClient(environment), ['info', '--format={{json .}}']);
  const support = Object.entries(supportSchema.parse(JSON.parse(info)));
  const lacking = support.flatMap(([limit, supported]) => (supported ? [] : limit)).join(', ');
  if (!lacking) {
    return { subject, status: 'ok', detail: `each container is held to ${describeLimits(readLimits(environment))}` };
  }
  const remedy = "Enable those cgroup controllers in the engine's kernel.";
  return { subject, status: 'warning', detail: `the engine does not support ${lacking}`, remedy };
}

function networkFindings(environment: Environment): Finding[] {
  if (environment.read(dockerVariables).AGENT_CONTAINER_NETWORK === 'none') return [];
  const detail = "in open mode containers are on Docker's bridge, so agents can go around the proxy";
  return [{ subject: 'sandbox network (docker)', status: 'warning', detail, remedy: 'Unset AGENT_CONTAINER_NETWORK.' }];
}
