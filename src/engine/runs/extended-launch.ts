import { text } from 'node:stream/consumers';
import type { Launch, LaunchRequest } from '../../adapters/agents/index.js';
import { PullwrightError } from '../../contract/index.js';
import type { OpenAgent } from '../../domain/agent-accounts/index.js';
import type { RunSandbox } from './session.js';

const FIRST_PRESENT = 'for path do if [ -e "$path" ] || [ -L "$path" ]; then echo "$path"; break; fi; done';

/** The agent's launch, with the servers and skills of the run's profile if it has one. Called after setup. */
export async function launchWithExtensions(
  session: RunSandbox,
  agent: OpenAgent,
  request: LaunchRequest,
): Promise<Launch> {
  if (!session.extensions) return agent.launch(request);
  const { servers, env, prompt } = session.extensions;
  const launch = agent.launch({ ...request, prompt: request.prompt + prompt, mcpServers: servers });
  if (launch.refusedFiles) await refusePresent(session, agent, launch.refusedFiles);
  return { ...launch, command: { ...launch.command, env: { ...launch.command.env, ...env } } };
}

async function refusePresent({ sandbox, run }: RunSandbox, { alias }: OpenAgent, paths: string[]): Promise<void> {
  const { stdout, stderr, exit } = sandbox.exec({ argv: ['sh', '-c', FIRST_PRESENT, 'sh', ...paths], env: {} });
  stderr.resume();
  const [found, { code }] = await Promise.all([text(stdout), exit]);
  run.signal.throwIfAborted();
  if (code === 0 && found === '') return;
  const problem = `${alias} cannot ignore ${found.trim() || paths[0]}, which could add MCP servers to those of the profile`;
  throw new PullwrightError('invalid_config', `${problem}; remove the file, or run the task without a profile.`);
}
