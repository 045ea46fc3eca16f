import { runBeforeRemove, runSetup } from './hooks.js';
import { runScript, type ScriptResult } from './scripts.js';
import { inSession, type RunTools, type Session } from './session.js';
import type { CheckRun, ChecksRun, RunContext } from './types.js';

const NOTHING_LEARNED = { durationMs: 0, tests: null, reportProblems: [], networkFault: false };

export function runChecks(run: RunContext, tools: RunTools): Promise<ChecksRun> {
  const occupant = {
    type: 'checks',
    programs: [],
    image: null,
    hosts: [],
    env: {},
    mounts: [],
    learnSecrets: async () => {},
  };
  return inSession(run, tools, occupant, async (session) => {
    const { fatal } = await runSetup(session);
    const results = fatal ? notRun(run, fatal) : await validate(session);
    await runBeforeRemove(session);
    return { failedSetup: fatal && checkOf(fatal), checks: results };
  });
}

async function validate(session: Session): Promise<CheckRun[]> {
  const { run, setupEnv } = session;
  const results: CheckRun[] = [];
  for (const text of run.workflow.validation) {
    results.push(checkOf(await runScript(session, { name: text, text }, setupEnv)));
    run.signal.throwIfAborted();
  }
  return results;
}

function notRun({ workflow, redactor }: RunContext, setup: ScriptResult): CheckRun[] {
  const output = `Not run: ${setup.command} ${setup.failure}.`;
  return workflow.validation.map((text) => ({
    command: redactor.redact(text),
    exitCode: null,
    timedOut: false,
    output,
    ...NOTHING_LEARNED,
  }));
}

function checkOf({ command, exitCode, timedOut, output }: ScriptResult): CheckRun {
  return { command, exitCode, timedOut, output, ...NOTHING_LEARNED };
}
