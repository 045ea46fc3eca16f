import { chmod } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Launch } from '../../adapters/agents/index.js';
import { listStaged } from '../../adapters/git/index.js';
import type { Exit } from '../../adapters/sandboxes/index.js';
import { type Mount, PullwrightError } from '../../contract/index.js';
import type { OpenAgent } from '../../domain/agent-accounts/index.js';
import { redactKeys } from '../../platform/secrets/index.js';
import { type Observers, report, runAgentProcess } from './agent-process.js';
import { runOwnScript } from './archive.js';
import { emptyFolderMounts } from './empty-folders.js';
import { launchWithExtensions } from './extended-launch.js';
import { pastForwards } from './forwarded-upstream.js';
import { runAfterRun, runBeforeRemove, runFormat, runSetup } from './hooks.js';
import { keepSession, restoreSession, sessionMounts } from './kept-session.js';
import { shorten } from './output.js';
import { describeExit } from './processes.js';
import { type RunFolder, writeFiles } from './run-folders.js';
import type { ScriptResult } from './scripts.js';
import { inRunSandbox, type RunSandbox, type RunTools } from './session.js';
import { type Pricing, Spend } from './spend.js';
import { Supervisor } from './supervisor.js';
import { Transcript } from './transcript.js';
import { type AgentRun, type AgentRunResult, ATTACHMENTS_DIR, type RunEnding } from './types.js';

const MAX_MESSAGE = 2400;
const SETUP_OUTPUT_IN_PROMPT = 4000;
/** The agent can write its login file, and so could teach the redactor without end. */
const MAX_REFRESHED_SECRETS = 1000;

interface Launched {
  launch: Launch;
  exit: Exit;
  durationMs: number;
}

export async function runAgent(run: AgentRun, tools: RunTools, agent: OpenAgent, price: Pricing) {
  const upstreams = agent.upstreams.map((upstream) => pastForwards(upstream, run.repository.portForwards));
  const { alias, timeoutMs } = agent;
  const supervised = { alias, timeoutMs, model: run.model };
  const observers: Observers = {
    supervisor: new Supervisor(supervised, new Spend(run, price), tools.settings),
    transcript: new Transcript(run),
    refreshSecrets: secretRefresher(run, agent),
    stopRequest: run.stopRequest,
  };
  await observers.refreshSecrets();
  const workload = {
    type: agent.type,
    programs: agent.programs,
    image: agent.image,
    hosts: agent.hosts,
    env: agent.env,
    extensions: run.extensions,
    refreshSecrets: observers.refreshSecrets,
    mounts: [
      ...(await attachmentMounts(run, tools.folder)),
      ...(await sessionMounts(run, tools.folder)),
      ...(await emptyFolderMounts(run, tools.folder, agent.pluginFolders)),
    ],
    models: upstreams.length > 0 ? { upstreams, meter: observers.supervisor.meter } : undefined,
  };

  const outcome = await inRunSandbox(run, tools, workload, async (session) => {
    const { fatal, tolerated } = await runSetup(session, { forAgent: true });
    // A CLI with a login talks to its provider itself.
    if (run.past) session.seal(upstreams.some(({ forTools }) => !forTools) ? [] : agent.hosts);
    const outcome = fatal ?? (await launchAgent(run, session, agent, observers, tolerated));
    await runBeforeRemove(session);
    return outcome;
  });
  return 'launch' in outcome ? conclude(run, outcome, observers) : withoutAgent(setupEnding(outcome));
}

export function withoutAgent(ending: RunEnding): AgentRunResult {
  return { ending, summary: '', sessionId: null };
}

async function launchAgent(
  run: AgentRun,
  session: RunSandbox,
  agent: OpenAgent,
  observers: Observers,
  failedSetup: ScriptResult | null,
): Promise<Launched> {
  const { model, effort } = run;
  const prompt = failedSetup ? run.prompt + setupNote(failedSetup) : run.prompt;
  const resumption = await restoreSession(run, session, agent);
  const launch = await launchWithExtensions(session, agent, {
    session: resumption,
    prompt,
    model,
    effort,
    endpoints: session.endpoints,
  });
  for (const [path, text] of Object.entries(launch.homeFiles)) await writeHomeFile(session, path, text);
  if (agent.instructionsFile && run.instructions)
    await writeHomeFile(session, agent.instructionsFile, run.instructions);
  const command = await session.variables.forAgent(
    session.sandbox,
    launch.command,
    agent.programs.length > 0,
    launch.shellOnlyVariables,
  );
  run.signal.throwIfAborted();
  await run.onAgentStart();
  const message = `The agent ${agent.alias} started${model ? ` with ${model}` : ''}.`;
  await run.record('agent.started', { agent: agent.alias, type: agent.type, model, message });
  run.signal.throwIfAborted();

  const startedAt = performance.now();
  const exit = await runAgentProcess(session, { ...launch, command }, observers);
  const durationMs = Math.round(performance.now() - startedAt);
  await observers.refreshSecrets();
  observers.transcript.flush();
  const cause = observers.supervisor.stopCause;
  if (cause?.kind === 'watchdog') await run.record('watchdog.tripped', { ...cause.trip });
  if (cause?.kind === 'cap') await run.record('budget.exceeded', { message: cause.message });

  await keepSession(run, session, agent, observers.transcript.sessionId);
  if (run.format && observers.supervisor.seemsFinished(exit)) await runFormat(session);
  await runAfterRun(session);
  // It fails where the agent has removed or replaced `.git`. Then the files alone count.
  if (run.onStaged) await runOwnScript(session.sandbox, listStaged(run.workspace.base)).then(run.onStaged, () => {});
  return { launch, exit, durationMs };
}

async function conclude(run: AgentRun, launched: Launched, observers: Observers): Promise<AgentRunResult> {
  const { exit, durationMs } = launched;
  const { supervisor, transcript } = observers;
  await observers.refreshSecrets();
  await report(await launched.launch.driver.end(exit), observers);
  transcript.flush();

  const ending: RunEnding = run.signal.aborted ? { kind: 'aborted' } : supervisor.ending(exit);
  if ('message' in ending) ending.message = shorten(run.redactor.redact(ending.message), MAX_MESSAGE);
  const { sessionId, summary } = transcript;
  await run.record('agent.finished', {
    sessionId,
    exitCode: exit.code,
    signal: exit.signal,
    durationMs,
    ending: ending.kind,
    message: `The agent ${describeExit(exit)} after ${(durationMs / 1000).toFixed(1)} s.`,
  });
  return { ending, summary: await redactKeys(summary), sessionId };
}

function setupEnding({ command, failure, outOfMemory }: ScriptResult): RunEnding {
  const message = `The repository's setup failed: ${command} ${failure}; see the task's log, and mend it on the base branch.`;
  return { kind: 'failed', cause: outOfMemory ? 'out_of_memory' : 'setup', message };
}

function setupNote({ command, failure, output }: ScriptResult): string {
  const printed = output.slice(-SETUP_OUTPUT_IN_PROMPT).trim().replace(/^/gm, '    ');
  const note = `\n\n## Setup failed\n\n${command} ${failure}, so dependencies or services may be missing.`;
  return printed.trim() ? `${note} The end of its output:\n\n${printed}\n` : `${note}\n`;
}

function secretRefresher(run: AgentRun, agent: OpenAgent): () => Promise<void> {
  const known = new Set<string>();
  return async () => {
    for (const secret of await agent.secrets()) {
      if (known.has(secret) || known.size >= MAX_REFRESHED_SECRETS) continue;
      known.add(secret);
      run.redactor.add(secret);
    }
  };
}

async function attachmentMounts({ attachments }: AgentRun, folder: RunFolder): Promise<Mount[]> {
  if (attachments.length === 0) return [];
  const source = join(folder.path, 'attachments');
  await writeFiles(
    source,
    attachments.map(({ name, content }) => [basename(name), content]),
  );
  await chmod(source, 0o755);
  return [{ source, target: ATTACHMENTS_DIR, writable: false }];
}

/** From inside, because setup has already run there and may have left links. */
async function writeHomeFile({ sandbox, run }: RunSandbox, path: string, text: string): Promise<void> {
  const argv = ['sh', '-c', 'cd && umask 077 && mkdir -p "$(dirname "$0")" && rm -f "$0" && cat > "$0"', `./${path}`];
  const process = sandbox.exec({ argv, env: {}, stdin: text });
  process.stdout.resume();
  process.stderr.resume();
  const exit = await process.exit;
  run.signal.throwIfAborted();
  if (exit.code === 0) return;
  const problem = `Writing ~/${path} in the sandbox ${describeExit(exit)}`;
  throw new PullwrightError('sandbox_unavailable', `${problem}; check the free disk space and the repository's setup.`);
}
