import type { CheckResult } from '../model/index.js';
import { runBeforeRemove, runSetup } from './hooks.js';
import { runScript, type ScriptResult } from './scripts.js';
import { inSession, type RunTools, type Session } from './session.js';
import type { RunContext } from './types.js';

export function runChecks(run: RunContext, tools: RunTools): Promise<CheckResult[]> {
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
    const results = fatal ? [checkOf(fatal), ...notRun(run, fatal)] : await validate(session);
    await runBeforeRemove(session);
    return results;
  });
}

async function validate(session: Session): Promise<CheckResult[]> {
  const { run, setupEnv } = session;
  const results: CheckResult[] = [];
  for (const text of run.workflow.validation) {
    results.push(checkOf(await runScript(session, { name: text, text }, setupEnv)));
    run.signal.throwIfAborted();
  }
  return results;
}

function notRun({ workflow, redactor }: RunContext, setup: ScriptResult): CheckResult[] {
  const output = `Not run: ${setup.command} ${setup.failure}.`;
  return workflow.validation.map((text) => ({
    command: redactor.redact(text),
    exitCode: null,
    timedOut: false,
    output,
  }));
}

function checkOf({ command, exitCode, timedOut, output }: ScriptResult): CheckResult {
  return { command, exitCode, timedOut, output };
}
