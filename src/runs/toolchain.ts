import type { Toolchain } from '../toolchains/index.js';
import type { RunTools } from './session.js';
import type { RunContext } from './types.js';

/** The repository's own versions of its tools, for the files that the sandbox will hold. Call it before `workspace.enter`. */
export async function provideToolchain(
  run: RunContext,
  { toolchains, provider, settings }: Pick<RunTools, 'toolchains' | 'provider' | 'settings'>,
  image: string | undefined,
): Promise<Toolchain> {
  const { workspace, workflow } = run;
  const { afterCreate, beforeRun } = workflow.hooks;
  const notice = (text: string) => run.log.write({ kind: 'notice', text: run.redactor.redact(text) });
  const toolchain = await toolchains.provide({
    taskId: run.task.id,
    files: workspace,
    revision: workspace.isUntouched ? workspace.base : (await workspace.snapshot()).tree,
    commands: [afterCreate ?? workflow.setupScript ?? '', beforeRun ?? '', ...workflow.validation, ...workflow.format],
    provider,
    image,
    instanceAllow: settings.agent_network_allow,
    signal: run.signal,
    onInstall: notice,
  });
  const sentences = [...toolchain.notes, ...toolchain.unavailable];
  if (toolchain.isFirstUse && sentences.length > 0)
    await run.record('toolchain.chosen', { message: sentences.join(' ') });
  for (const message of toolchain.unavailable) await run.addConcern({ kind: 'toolchain_unavailable', message });
  return toolchain;
}
