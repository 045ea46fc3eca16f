import { install, note, runStep, saveCaches, tell } from './install.js';
import { runScript, type Script, type ScriptResult } from './scripts.js';
import type { RunSandbox } from './session.js';
import { changedFiles, onlyBySetup } from './setup-changes.js';
import { installStep } from './setup-plan.js';

const OUTPUT_ON_TIMELINE = 2000;

export interface SetupOutcome {
  /** The failure that ends the run. */
  fatal: ScriptResult | null;
  tolerated: ScriptResult | null;
}

/** Restores what is kept, runs what is left to do of `after_create` or `setup.sh`, and then `before_run`. */
export async function runSetup(session: RunSandbox, { forAgent = false } = {}): Promise<SetupOutcome> {
  const { run, sandbox, pristine, config } = session;
  const { setupChanges, workspace } = run;
  if (!setupChanges || !(installStep(run, config) || run.workflow.hooks.beforeRun)) return runSteps(session, forAgent);

  const list = () => changedFiles(sandbox, workspace.base).catch(note(session, "Setup's changes were not noted"));
  const before = pristine ? {} : await list();
  const outcome = await runSteps(session, forAgent);
  const after = await list();
  if (before && after) await setupChanges.save(onlyBySetup(before, after, setupChanges.known));
  return outcome;
}

async function runSteps(session: RunSandbox, forAgent: boolean): Promise<SetupOutcome> {
  const { run, sandbox, cache, config, setupPlan } = session;
  const step = installStep(run, config);
  if (!step) await cache.restore(sandbox).catch(note(session, 'The package caches were not restored'));
  const installed = step && (await install(session, step, forAgent).finally(() => setupPlan?.kept.release()));
  const failed = installed?.failure ? installed : null;
  if (step && failed) {
    await recordFailure(session, 'setup.failed', failed, step.tolerated);
    if (!step.tolerated) return { fatal: failed, tolerated: null };
  }
  if (step) await readExports(session);

  const text = run.workflow.hooks.beforeRun;
  if (text) {
    const result = await runStep(session, { name: 'hooks.before_run', text, tolerated: false });
    if (result.failure) {
      await recordFailure(session, 'setup.failed', result, false);
      return { fatal: result, tolerated: failed };
    }
    await readExports(session);
  }
  if (session.pristine && (installed || text) && !failed) await saveCaches(session);
  return { fatal: null, tolerated: failed };
}

export async function readExports(session: RunSandbox): Promise<void> {
  const problems = await session.variables.read(session.sandbox).catch(note(session, '$PROPR_ENV was not read'));
  for (const problem of problems || []) tell(session, problem);
}

export async function runFormat(session: RunSandbox): Promise<void> {
  for (const text of session.run.workflow.format) await runTolerated(session, 'format.failed', { name: text, text });
}

export async function runAfterRun(session: RunSandbox): Promise<void> {
  const text = session.run.workflow.hooks.afterRun;
  if (!text) return;
  await runTolerated(session, 'hook.failed', { name: 'hooks.after_run', text });
  if (session.run.workflow.hooks.beforeRemove) await readExports(session);
}

export async function runBeforeRemove(session: RunSandbox): Promise<void> {
  const text = session.run.workflow.hooks.beforeRemove;
  if (text) await runTolerated(session, 'hook.failed', { name: 'hooks.before_remove', text });
}

async function runTolerated(session: RunSandbox, eventType: string, script: Script): Promise<void> {
  const { run, variables } = session;
  if (run.signal.aborted) return;
  const result = await runScript(session, script, variables.afterAgent);
  if (result.failure && !run.signal.aborted) await recordFailure(session, eventType, result, true);
}

function recordFailure({ run }: RunSandbox, type: string, result: ScriptResult, tolerated: boolean): Promise<void> {
  const { command, exitCode, timedOut, failure } = result;
  return run.record(type, {
    command,
    exitCode,
    timedOut,
    tolerated,
    output: result.output.slice(-OUTPUT_ON_TIMELINE),
    message: `${command} ${failure}${tolerated ? '; the run went on' : ''}.`,
  });
}
