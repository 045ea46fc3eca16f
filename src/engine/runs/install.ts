import { messageOf, SANDBOX_HOME, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { runOwnScript } from './archive.js';
import { localPackages, nodePackages, pythonPackages } from './installed-packages.js';
import { runScript, type ScriptResult } from './scripts.js';
import type { RunSandbox } from './session.js';
import { ENV_FILE, EXTEND_PATH, PATH_FILE } from './session-env.js';
import {
  addedBy,
  firstSourceUsed,
  keepAll,
  keepPackages,
  type Observation,
  obstacleIn,
  type Reuse,
} from './setup-analysis.js';
import { fileTime, leftProcesses, listFiles, newRoots, removePaths, shortPath, watchReads } from './setup-listing.js';
import { AFTER_CREATE, type SetupPlan, type SetupStep } from './setup-plan.js';

const SHIMS = `${SANDBOX_HOME}/.propr-shims`;

/** Other installers leave alone what is installed. `npm ci` and `uv venv` would remove it first. */
const SHIM = `#!/bin/sh
name=\${0##*/} command= value=
program=$(PATH=$(printf %s "$PATH" | sed 's,${SHIMS}:,,g') && command -v "$name")
for argument do
  shift
  if [ -z "$command$value" ]; then
    case $name:$argument in
      *:--prefix | *:-C | *:-w | *:--workspace | *:--directory | *:--project) value=next; set -- "$@" "$argument"; continue ;;
      *:-*) ;;
      npm:ci | npm:clean-install) command=1; set -- "$@" install --no-save --package-lock; continue ;;
      uv:venv) command=1; set -- "$@" venv --allow-existing; continue ;;
      *) command=1 ;;
    esac
  fi
  value=
  set -- "$@" "$argument"
done
exec "$program" "$@"
`;
const ADD_SHIMS = `mkdir ${SHIMS} && cd ${SHIMS} && cat > shim && chmod +x shim || exit 1
for name in npm uv; do if (${EXTEND_PATH}; command -v $name); then ln shim $name; fi; done`;
const STAY_OFFLINE = { npm_config_prefer_offline: 'true', npm_config_audit: 'false' };

/** Runs the step that installs, or as little of it as a kept setup leaves to do. Null when it did not have to run. */
export async function install(session: RunSandbox, step: SetupStep, forAgent: boolean): Promise<ScriptResult | null> {
  const { run, sandbox, cache, setupPlan: plan } = session;
  const reuse = plan?.fits ? plan.kept.reuse : null;
  const restored = (caches: Promise<void>) =>
    caches.then(() => true, note(session, 'The package caches were not restored'));
  if (plan && reuse?.kind === 'all') {
    const installsNothing = !forAgent && !run.workflow.hooks.beforeRun;
    const caches = installsNothing ? cache.restoreWithoutDownloads(sandbox) : cache.restore(sandbox);
    const [hasCaches, isRestored] = await Promise.all([restored(caches), restore(session, plan, reuse)]);
    if (hasCaches && isRestored) {
      await run.record('setup.reused', { message: `Reused what ${step.name} left, since its inputs are unchanged` });
      return null;
    }
    await removePaths(sandbox, [ENV_FILE, PATH_FILE]);
  }
  await restored(cache.restore(sandbox));
  if (plan && reuse?.kind === 'packages') return runOnPackages(session, step, plan, reuse);
  if (plan && !plan.kept.reuse && session.pristine) return runAndKeep(session, step, plan);
  if (reuse?.reason) tell(session, `What ${step.name} leaves is not kept for later tasks: ${reuse.reason}.`);
  return runStep(session, step);
}

export async function runStep(
  session: RunSandbox,
  step: SetupStep,
  env = session.variables.setup,
): Promise<ScriptResult> {
  session.run.signal.throwIfAborted();
  const result = await runScript(session, step, env);
  session.run.signal.throwIfAborted();
  return result;
}

/** Runs a step whose installers must build on the packages that are there. */
export async function runOnInstalled(session: RunSandbox, step: SetupStep, more = {}): Promise<ScriptResult> {
  const { sandbox } = session;
  const setupEnv = session.variables.setup;
  await runOwnScript(sandbox, `PROPR_PATH_PREFIX=${SANDBOX_HOME}/.local/bin; ${ADD_SHIMS}`, SHIM);
  const env = { ...STAY_OFFLINE, ...setupEnv, ...more, PROPR_PATH_PREFIX: `${SHIMS}:${setupEnv.PROPR_PATH_PREFIX}` };
  const result = await runStep(session, step, env);
  await removePaths(sandbox, [SHIMS]);
  return result;
}

function restore(session: RunSandbox, { kept }: SetupPlan, reuse: Reuse): Promise<boolean> {
  return kept
    .restore(session.sandbox, reuse, session.run)
    .then(() => true, note(session, 'The kept setup was not restored'));
}

/** If the step then fails, or leaves out something that it made the first time, it runs again without them. */
async function runOnPackages(session: RunSandbox, step: SetupStep, plan: SetupPlan, reuse: Reuse) {
  const { run, sandbox } = session;
  await removePaths(sandbox, reuse.replaces);
  const [before, startedAt] = await Promise.all([listFiles(sandbox), fileTime(sandbox)]);
  async function missingOutput() {
    const after = reuse.outputs.length > 0 ? await listFiles(sandbox) : before;
    return reuse.outputs.find((path) => {
      const entry = after.get(path);
      // In the agent's workspace, a folder may be left from an earlier round.
      return !entry || (entry.kind === 'file' && entry.changedAt < startedAt && before.has(path));
    });
  }

  let missing: string | undefined;
  let problem = 'they could not be unpacked';
  if (await restore(session, plan, reuse)) {
    const result = await runOnInstalled(session, step);
    if (result.timedOut) return result;
    missing = result.failure ? undefined : await missingOutput();
    if (!result.failure && !missing) {
      const message = `Reused the installed dependencies; ${step.name} ran on them, since ${reuse.reason}`;
      await run.record('setup.reused', { message, rebuilt: true });
      return result;
    }
    problem = missing ? `it did not make ${shortPath(missing)}` : `it ${result.failure}`;
  }

  tell(session, `Running ${step.name} again without the kept dependencies, since with them ${problem}.`);
  const processes = await leftProcesses(sandbox);
  if (processes.length > 0) await runOwnScript(sandbox, `kill -KILL ${processes.join(' ')} 2>&-; sleep 0.1`);
  await removePaths(sandbox, [...newRoots(before, await listFiles(sandbox)), ENV_FILE, PATH_FILE]);
  const result = await runStep(session, step);
  // Only the base can show that the kept dependencies were at fault, and not a change.
  if (session.pristine && !result.failure && !(await missingOutput())) {
    await plan.kept.giveUp(`on kept dependencies ${problem}`).catch(note(session, 'The kept setup was not dropped'));
  }
  return result;
}

async function runAndKeep(session: RunSandbox, step: SetupStep, plan: SetupPlan): Promise<ScriptResult> {
  const { run, sandbox } = session;
  const notKept = `What ${step.name} left is not kept for later tasks`;
  const begin = async () => {
    const before = await listFiles(sandbox);
    return { before, seesReads: await watchReads(sandbox), startedAt: await fileTime(sandbox) };
  };
  const begun = await begin().catch(note(session, notKept));
  const result = await runStep(session, step);
  if (result.failure || !begun) return result;

  const keep = async () => {
    const inputs = new Set(plan.inputs.files.map(({ path }) => `${SANDBOX_WORKSPACE}/${path}`));
    const observation = { ...begun, inputs, after: await listFiles(sandbox) };
    const chosen = await chooseFiles(session, step, plan, observation, begun.seesReads);
    // The kept setup counts on what it put in the caches.
    if (!(await saveCaches(session))) return;
    const { kind, reason } = await plan.kept.save(sandbox, chosen);
    if (kind === 'nothing') return reason && tell(session, `${notKept}: ${reason}.`);
    const packages = `The dependencies are kept for later tasks; ${step.name} will run on them, since ${reason}`;
    const message = kind === 'all' ? `What ${step.name} left is kept for later tasks` : packages;
    await run.record('setup.kept', { message });
  };
  await keep().catch(note(session, notKept));
  return result;
}

async function chooseFiles(
  { run, sandbox }: RunSandbox,
  step: SetupStep,
  { inputs }: SetupPlan,
  observation: Observation,
  seesReads: boolean,
) {
  const added = addedBy(observation);
  const firstRead = seesReads ? (firstSourceUsed(observation)?.at ?? Number.POSITIVE_INFINITY) : null;
  const local = await localPackages(run.workspace, inputs.files);
  const installed = [
    ...nodePackages(observation, added, firstRead, local),
    await pythonPackages(sandbox, added, firstRead, local.python),
  ];
  const [own] = installed.flatMap((one) => one.own);
  const reason =
    (step.name !== AFTER_CREATE && 'it runs in every sandbox') ||
    (!seesReads && "the data directory's file system does not show which files it reads") ||
    obstacleIn(observation) ||
    (own && `it builds ${shortPath(own)}`) ||
    (/\b(GH|GITHUB)_TOKEN\b/.test(inputs.text) && "it uses the task's own token") ||
    ((await leftProcesses(sandbox)).length > 0 && 'it leaves a process running');
  return reason ? keepPackages(observation, installed, reason) : keepAll(observation);
}

export function saveCaches(session: RunSandbox): Promise<boolean> {
  return session.cache.save(session.sandbox).then(() => true, note(session, 'The package caches were not kept'));
}

export function tell({ run }: RunSandbox, text: string): void {
  if (!run.signal.aborted) run.log.write({ kind: 'notice', text: run.redactor.redact(text) });
}

/** For a failure after which the run can go on. */
export function note(session: RunSandbox, what: string) {
  return (error: unknown): false => {
    tell(session, `${what}: ${messageOf(error)}.`);
    return false;
  };
}
