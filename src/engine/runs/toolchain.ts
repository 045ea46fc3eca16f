import type { Toolchain } from '../../adapters/toolchains/index.js';
import type { RunTools } from './session.js';
import type { RunContext } from './types.js';

/** The repository's own versions of its tools, for the revision that the sandbox will hold. */
export async function provideToolchain(
  run: RunContext,
  { toolchains, provider, settings }: Pick<RunTools, 'toolchains' | 'provider' | 'settings'>,
  image: string | undefined,
  revision: string,
): Promise<Toolchain> {
  const { workspace, workflow } = run;
  const { afterCreate, beforeRun } = workflow.hooks;
  const notice = (text: string) => run.log.write({ kind: 'notice', text: run.redactor.redact(text) });
  const toolchain = await toolchains.provide({
    taskId: run.task.id,
    files: workspace,
    revision,
    commands: [afterCreate ?? workflow.setupScript ?? '', beforeRun ?? '', ...workflow.validation, ...workflow.format],
    provider,
    image,
    instanceAllow: settings.agent_network_allow,
    signal: run.signal,
    onInstall: notice,
  });
  const sentences = [...toolchain.used, ...toolchain.unavailable];
  if (toolchain.isFirstUse && sentences.length > 0)
    await run.record('toolchain.chosen', { message: sentences.join(' ') });
  for (const note of toolchain.notes) await run.addNote(note);
  for (const message of toolchain.unavailable) await run.addConcern({ kind: 'toolchain_unavailable', message });
  return toolchain;
}
