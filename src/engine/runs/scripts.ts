import { stripVTControlCharacters } from 'node:util';
import { type CheckResult, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { readText, Tail, TextLog } from './output.js';
import { describeExit, stopProcess } from './processes.js';
import type { RunSandbox } from './session.js';
import { EXTEND_PATH } from './session-env.js';

const KILL_AFTER_MS = 5000;
const OUTPUT_TAIL = 16 * 1024;

/** The text comes on standard input: it has no size limit there, and the script then finds that input closed. */
const RUN_TEXT = 'eval "$(cat)"';

/**
 * A script may find its way by `$0` or `BASH_SOURCE`. It runs as the workspace's file only if that holds the base
 * branch's text; otherwise that text runs under the file's name.
 */
const RUN_FILE = `text=$(cat)
if [ -f "$0" ] && [ "$(head -c 200000 "$0")" = "$text" ]; then exec bash "$0"; fi
exec env BASH_SOURCE="$0" bash -c 'export -n BASH_SOURCE; ${RUN_TEXT}' "$0" <<<"$text"`;

export interface Script {
  /** How the timeline and the log call it. */
  name: string;
  text: string;
  /** The repository's file that the text is from. */
  file?: string;
  /** Shell text that runs first, in the same shell. Not for a `file`. */
  prelude?: string;
  /** With the workflow's key that sets it; `hooks.timeout_ms` when absent. */
  timeout?: { ms: number; key: string };
  /** Takes all of standard output (0) and error (1), redacted. */
  onOutput?(stream: number, text: string): void;
}

export interface ScriptResult extends CheckResult {
  /** Completes "the command …"; null when it succeeded. */
  failure: string | null;
  outOfMemory: boolean;
  durationMs: number;
  /** It failed, and while it ran a host was denied or could not be reached. */
  networkFault: boolean;
}

/** Runs a repository's shell text under Bash, within the workflow's time limit, and logs what it prints. */
export async function runScript(
  { run, sandbox, refreshSecrets, failedConnections }: RunSandbox,
  script: Script,
  env: Record<string, string>,
): Promise<ScriptResult> {
  const command = run.redactor.redact(script.name);
  const timeout = script.timeout ?? { ms: run.workflow.hooks.timeoutMs, key: 'hooks.timeout_ms' };
  run.log.write({ kind: 'notice', text: `Running ${command}` });
  const program = script.file ? RUN_FILE : `${script.prelude ?? ':'}; ${RUN_TEXT}`;
  const name = script.file ? [`${SANDBOX_WORKSPACE}/${script.file}`] : [];
  const startedAt = performance.now();
  const failedBefore = failedConnections();
  const process = sandbox.exec({
    argv: ['bash', '-c', `${EXTEND_PATH}; ${program}`, ...name],
    env,
    stdin: script.text,
  });

  let timedOut = false;
  const deadline = setTimeout(() => {
    timedOut = true;
    stopProcess(sandbox, process, KILL_AFTER_MS);
  }, timeout.ms);
  const tail = new Tail(OUTPUT_TAIL);
  const logged = [process.stdout, process.stderr].map(async (stream, index) => {
    const text = new TextLog(run, 'output', tail);
    await readText(stream, run.log, async (piece) => {
      await refreshSecrets();
      const redacted = text.push(piece);
      script.onOutput?.(index, redacted);
    });
    const rest = text.flush();
    script.onOutput?.(index, rest);
  });
  const [exit] = await Promise.all([process.exit.finally(() => clearTimeout(deadline)), ...logged]);

  const exitCode = timedOut ? null : exit.code;
  const ending = timedOut ? `timed out after ${timeout.ms} ms (${timeout.key})` : describeExit(exit);
  const failure = exitCode === 0 ? null : ending;
  if (failure) run.log.write({ kind: 'notice', text: `${command} ${failure}.`, failed: true });
  if (failure && (exitCode === null || exit.outOfMemory)) tail.add(`\nThe command ${failure}.\n`);
  // Colour codes can stand inside a secret, so what is left without them is redacted again.
  const output = run.redactor.redact(stripVTControlCharacters(tail.text));
  const durationMs = Math.round(performance.now() - startedAt);
  const networkFault = failure !== null && failedConnections() > failedBefore;
  return { command, exitCode, timedOut, output, failure, outOfMemory: exit.outOfMemory, durationMs, networkFault };
}
