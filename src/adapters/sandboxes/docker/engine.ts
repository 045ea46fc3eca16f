import { messageOf, PullwrightError } from '../../../contract/index.js';
import type { Environment } from '../../../platform/config/index.js';
import { findProgram, lastWords, pickVariables, runTool, searchPath } from '../host.js';

const CLIENT_VARIABLES = [
  ...['PATH', 'XDG_RUNTIME_DIR', 'DOCKER_HOST', 'DOCKER_CONTEXT', 'DOCKER_CONFIG', 'DOCKER_API_VERSION'],
  ...['DOCKER_CERT_PATH', 'DOCKER_TLS_VERIFY', 'DOCKER_BUILDKIT'],
];

/** The `docker` command, with the variables that choose its engine and no others. */
export interface Client {
  program: string;
  env: Record<string, string>;
}

export function findClient(environment: Environment): Client {
  const program = findProgram('docker', searchPath(environment));
  if (program) return { program, env: { HOME: environment.home, ...pickVariables(environment, CLIENT_VARIABLES) } };
  const message = 'The docker command is not installed; install Docker, or set PROPR_SANDBOX=bubblewrap.';
  throw new PullwrightError('sandbox_unavailable', message);
}

export async function docker({ program, env }: Client, args: string[], image = ''): Promise<string> {
  try {
    return await runTool(program, args, { env });
  } catch (cause) {
    throw new PullwrightError('sandbox_unavailable', explainFailure(messageOf(cause), image), { cause });
  }
}

export async function removeContainer(client: Client, name: string): Promise<void> {
  await docker(client, ['rm', '--force', '--volumes', name]).catch((error: PullwrightError) => {
    if (!/No such container|already in progress/i.test(messageOf(error.cause))) throw error;
  });
}

/** One sentence for what the client printed; it has no exit codes that tell failures apart. */
export function explainFailure(output: string, image: string): string {
  const words = lastWords(output);
  if (/permission denied while trying to connect/i.test(output)) {
    return 'This user may not use the Docker engine; add it to the docker group and log in again.';
  }
  if (/Cannot connect to the Docker|failed to connect to the docker|error during connect/i.test(output)) {
    return 'The Docker engine cannot be reached; start it, or correct DOCKER_HOST.';
  }
  if (/No such image/i.test(output)) {
    return `The engine has no image ${image}, and images are never pulled; run "pullwright image build", or pull it yourself.`;
  }
  if (/invalid reference format/i.test(output)) return `"${image}" is not an image's name; write it as name:tag.`;
  if (/bind source path does not exist/i.test(output)) {
    return `The Docker engine cannot see the worker's files (${words}); set HOST_PROPR_DATA_DIR and HOST_PROPR_EGRESS_SOCKET_DIR to their paths on its host.`;
  }
  if (/node: (command )?not found|"\/bin\/sh"/.test(output)) {
    return `The image ${image} lacks Node.js or a shell; build on it with "pullwright image build" after adding them.`;
  }
  if (/EACCES.*access/.test(output)) {
    return 'The agent cannot write to its workspace in the container; use an engine that neither is rootless nor remaps users.';
  }
  return `Docker failed (${words}); correct that and try again.`;
}
