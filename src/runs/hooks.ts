import { messageOf } from '../model/index.js';
import { SETUP_FILE } from '../workflow/index.js';
import { runScript, type Script, type ScriptResult } from './scripts.js';
import type { Session } from './session.js';

const OUTPUT_ON_TIMELINE = 2000;
const AFTER_CREATE = 'hooks.after_create';
const NOT_KEPT = `What ${AFTER_CREATE} left is not kept for later tasks`;

export interface SetupOutcome {
  /** The failure that ends the run. */
  fatal: ScriptResult | null;
  tolerated: ScriptResult | null;
}

/** Restores the package caches, and runs `after_create` (unless its result was kept) or `setup.sh`, then `before_run`. */
export async function runSetup(session: Session): Promise<SetupOutcome> {
  const { run, sandbox, keptSetup } = session;
  const steps = setupSteps(session, await restore(session));

  let tolerated: ScriptResult | null = null;
  for (const step of steps) {
    const keeper = step.name === AFTER_CREATE ? keptSetup : null;
    await keeper?.begin(sandbox).catch(note(session, NOT_KEPT));
    run.signal.throwIfAborted();
    const result = await runScript(session, step, session.setupEnv);
    run.signal.throwIfAborted();
    if (result.failure) {
      await recordFailure(session, 'setup.failed', result, step.tolerated);
      if (!step.tolerated) return { fatal: result, tolerated };
      tolerated = result;
    } else if (keeper && (await saveCaches(session))) {
      const isKept = await keeper.save(sandbox, run.workspace.base).catch(note(session, NOT_KEPT));
      if (isKept) await run.record('setup.kept', { message: `What ${AFTER_CREATE} left is kept for later tasks` });
    }
  }
  const last = steps.at(-1);
  if (session.pristine && last && !(keptSetup && last.name === AFTER_CREATE) && !tolerated) await saveCaches(session);
  return { fatal: null, tolerated };
}

/** Whether a kept setup stands in for `after_create`. */
async function restore(session: Session): Promise<boolean> {
  const { run, sandbox, cache, keptSetup } = session;
  const [hasCaches, hasSetup = false] = await Promise.all([
    cache.restore(sandbox).then(() => true, note(session, 'The package caches were not restored')),
    keptSetup?.restore(sandbox).catch(note(session, `What ${AFTER_CREATE} left was not restored`)),
  ]);
  if (!hasCaches || !hasSetup) return false;
  await run.record('setup.reused', { message: `Reused what ${AFTER_CREATE} left, since its inputs are unchanged` });
  return true;
}

function saveCaches(session: Session): Promise<boolean> {
  return session.cache.save(session.sandbox).then(() => true, note(session, 'The package caches were not kept'));
}

function setupSteps({ run, config }: Session, isCreated: boolean): (Script & { tolerated: boolean })[] {
  const { hooks, setupScript } = run.workflow;
  const steps = [];
  if (hooks.afterCreate) {
    if (!isCreated) steps.push({ name: AFTER_CREATE, text: hooks.afterCreate, tolerated: false });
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

/** A run without what is kept between tasks is only slower. */
function note({ run }: Session, what: string) {
  return (error: unknown) => {
    if (!run.signal.aborted) run.log.write({ kind: 'notice', text: `${what}: ${messageOf(error)}.` });
    return false;
  };
}
