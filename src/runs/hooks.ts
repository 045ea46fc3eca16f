import { messageOf } from '../model/index.js';
import { SETUP_FILE } from '../workflow/index.js';
import { runScript, type Script, type ScriptResult } from './scripts.js';
import type { Session } from './session.js';

const OUTPUT_ON_TIMELINE = 2000;

export interface SetupOutcome {
  /** The failure that ends the run. */
  fatal: ScriptResult | null;
  tolerated: ScriptResult | null;
}

/** Restores the package caches, and runs `after_create` or `setup.sh`, then `before_run`. */
export async function runSetup(session: Session): Promise<SetupOutcome> {
  const { run, sandbox, cache } = session;
  const steps = setupSteps(session);
  await cache.restore(sandbox).catch(noteCacheProblem(session, 'restored'));

  let tolerated: ScriptResult | null = null;
  for (const step of steps) {
    run.signal.throwIfAborted();
    const result = await runScript(session, step, session.setupEnv);
    run.signal.throwIfAborted();
    if (!result.failure) continue;
    await recordFailure(session, 'setup.failed', result, step.tolerated);
    if (!step.tolerated) return { fatal: result, tolerated };
    tolerated = result;
  }
  if (run.pristine && steps.length > 0 && !tolerated)
    await cache.save(sandbox).catch(noteCacheProblem(session, 'kept'));
  return { fatal: null, tolerated };
}

function setupSteps({ run, config }: Session): (Script & { tolerated: boolean })[] {
  const { hooks, setupScript } = run.workflow;
  const steps = [];
  if (hooks.afterCreate) {
    steps.push({ name: 'hooks.after_create', text: hooks.afterCreate, tolerated: false });
  } else if (setupScript && config.PROPR_REPO_SETUP) {
    steps.push({ name: SETUP_FILE, file: SETUP_FILE, text: setupScript, tolerated: !config.PROPR_REPO_SETUP_STRICT });
  }
  if (hooks.beforeRun) steps.push({ name: 'hooks.before_run', text: hooks.beforeRun, tolerated: false });
  return steps;
}

export async function runFormat(session: Session): Promise<void> {
  for (const text of session.run.workflow.format) await runTolerated(session, 'format.failed', { name: text, text });
}

export async function runAfterRun(session: Session): Promise<void> {
  const text = session.run.workflow.hooks.afterRun;
  if (text) await runTolerated(session, 'hook.failed', { name: 'hooks.after_run', text });
}

export async function runBeforeRemove(session: Session): Promise<void> {
  const text = session.run.workflow.hooks.beforeRemove;
  if (text) await runTolerated(session, 'hook.failed', { name: 'hooks.before_remove', text });
}

async function runTolerated(session: Session, eventType: string, script: Script): Promise<void> {
  const { run, env } = session;
  if (run.signal.aborted) return;
  const result = await runScript(session, script, env);
  if (result.failure && !run.signal.aborted) await recordFailure(session, eventType, result, true);
}

function recordFailure({ run }: Session, type: string, result: ScriptResult, tolerated: boolean): Promise<void> {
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

/** A run without its caches is only slower. */
function noteCacheProblem({ run }: Session, what: string) {
  return (error: unknown) => {
    if (run.signal.aborted) return;
    run.log.write({ kind: 'notice', text: `The package caches were not ${what}: ${messageOf(error)}.` });
  };
}
