import { type CheckTests, ENABLE_REPORTERS, installReporters, watchTests } from '../test-results/index.js';
import { runBeforeRemove, runSetup } from './hooks.js';
import { applyLateChange } from './late-change.js';
import { runScript, type ScriptResult } from './scripts.js';
import { inRunSandbox, type RunSandbox, type RunTools } from './session.js';
import type { CheckRun, ChecksRun, RunContext } from './types.js';

/** A failure counts wherever it stands in a block of lines or a pipeline. */
const STRICT_SHELL = 'set -eo pipefail';

const noTests = (): CheckTests => ({ tests: null, reportProblems: [] });

const CHECKS = {
  type: 'checks',
  programs: [],
  image: null,
  hosts: [],
  env: {},
  mounts: [],
  refreshSecrets: async () => {},
};

export function stageSetup(run: RunContext, tools: RunTools) {
  return inRunSandbox(confinedIfInferred(run), tools, CHECKS, async ({ setupPlan, sandbox }) =>
    setupPlan ? setupPlan.kept.stage(sandbox) : null,
  );
}

export function runChecks(run: RunContext, tools: RunTools): Promise<ChecksRun> {
  const { mounts, resultsFolder } = installReporters(tools.folder.path);
  return inRunSandbox(confinedIfInferred(run), tools, { ...CHECKS, mounts }, async (session) => {
    const setup = await runSetup(session);
    if (run.past) session.seal([]);
    // Setup may fail for want of the very change, as with a test that does not compile yet.
    const fatal = run.lateChange && !setup.fatal?.networkFault ? null : setup.fatal;
    const failed = run.lateChange && !fatal ? await applyLateChange(session, run.lateChange) : null;
    await run.beforeChecks?.();
    const results = fatal ? notRun(run, fatal) : await validate(session, resultsFolder);
    await runBeforeRemove(session);
    const failedSetup = fatal && checkOf(fatal, noTests());
    return { failedSetup, checks: results, ...(failed && { failedRebuild: checkOf(failed, noTests()) }) };
  });
}

/** What a `make ci` does cannot be told from outside, so it reaches nothing private until a maintainer accepts it. */
function confinedIfInferred(run: RunContext): RunContext {
  if (run.workflow.inferred?.accepted !== false) return run;
  return { ...run, confined: true, networkMode: 'restricted', repository: { ...run.repository, portForwards: [] } };
}

async function validate(session: RunSandbox, resultsFolder: string): Promise<CheckRun[]> {
  const results: CheckRun[] = [];
  for (const command of session.run.workflow.validation) results.push(await runCheck(session, command, resultsFolder));
  return results;
}

async function runCheck(session: RunSandbox, command: string, resultsFolder: string): Promise<CheckRun> {
  const { run, sandbox } = session;
  const { testReports, limits } = run.workflow;
  const watch = await watchTests({ command, testReports, sandbox, resultsFolder, redactor: run.redactor });
  run.signal.throwIfAborted();
  const script = {
    name: command,
    text: command,
    prelude: `${ENABLE_REPORTERS}; ${STRICT_SHELL}`,
    timeout: { ms: limits.checkTimeoutMs, key: 'limits.check_timeout_ms' },
    onOutput: watch.onOutput,
  };
  // Setup does not get `CI`: it must do the same here as for the agent, since either may reuse the other's.
  const result = await runScript(session, script, { CI: 'true', ...session.variables.setup });
  run.signal.throwIfAborted();
  const tests = await watch.collect(result);
  run.signal.throwIfAborted();
  for (const text of tests.reportProblems) run.log.write({ kind: 'notice', text });
  return checkOf(result, tests);
}

function notRun({ workflow, redactor }: RunContext, setup: ScriptResult): CheckRun[] {
  return workflow.validation.map((text) => ({
    command: redactor.redact(text),
    exitCode: null,
    timedOut: false,
    output: `Not run: ${setup.command} ${setup.failure}.`,
    durationMs: 0,
    networkFault: false,
    ...noTests(),
  }));
}

function checkOf(result: ScriptResult, tests: CheckTests): CheckRun {
  const { command, exitCode, timedOut, output, durationMs, networkFault } = result;
  return { command, exitCode, timedOut, output, durationMs, networkFault, ...tests };
}
