import { text } from 'node:stream/consumers';
import { z } from 'zod';
import type { Environment } from '../../config/index.js';
import { type Finding, PullwrightError } from '../../model/index.js';
import { accountMounts } from '../launch.js';
import { type ProviderContext, startSandbox } from '../lifecycle.js';
import { agentUser } from '../ownership.js';
import { tryOut } from '../try-out.js';
import type { Sandbox, SandboxProvider } from '../types.js';
import { describeLimits, readLimits } from '../variables.js';
import { RUN, runContainer } from './container.js';
import { docker, findClient, removeContainer } from './engine.js';
import { dockerVariables } from './variables.js';

export { dockerVariables };

/** Arguments for a shell that prints the first of the programs after them that it cannot find. */
const FIRST_MISSING = ['-c', 'for name do command -v -- "$name" >/dev/null || { echo "$name"; break; }; done', 'sh'];

export function createDocker(context: ProviderContext): SandboxProvider {
  const { environment, folders } = context;
  const { AGENT_DOCKER_IMAGE } = environment.read(dockerVariables);

  const provider: SandboxProvider = {
    name: 'docker',
    async start(spec) {
      const client = findClient(environment);
      const image = spec.image ?? AGENT_DOCKER_IMAGE;
      const sandbox = await startSandbox(context, spec, {
        mounts: (common, folder) => [...accountMounts(folder, agentUser()), ...common],
        enclose: (mounts, { name }) => runContainer({ environment, client, name, image, spec, mounts }),
      });
      const missing = await firstMissing(sandbox, spec.programs);
      if (!missing) return sandbox;
      await sandbox.close();
      const message = `${missing} is not in the image ${image}; run "pullwright image build", or choose an image that has it.`;
      throw new PullwrightError('agent_unavailable', message);
    },
    async hasProgram(program, image = AGENT_DOCKER_IMAGE) {
      const options = ['--network=none', '--entrypoint=/bin/sh', '--', image];
      return (await docker(findClient(environment), [...RUN, ...options, ...FIRST_MISSING, program], image)) === '';
    },
    async diagnose() {
      const trial = await tryOut(provider, folders);
      return trial.status === 'ok'
        ? [trial, await limitsFinding(environment), ...networkFindings(environment)]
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
  const detail = "containers are on Docker's bridge, so agents can go around the proxy and its allowlist";
  return [{ subject: 'sandbox network (docker)', status: 'warning', detail, remedy: 'Unset AGENT_CONTAINER_NETWORK.' }];
}
