import { stripVTControlCharacters } from 'node:util';
import { type CheckResult, SANDBOX_WORKSPACE } from '../model/index.js';
import { readText, Tail, TextLog } from './output.js';
import { describeExit, stopProcess } from './processes.js';
import type { Session } from './session.js';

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
}

export interface ScriptResult extends CheckResult {
  /** Completes "the command …"; null when it succeeded. */
  failure: string | null;
  outOfMemory: boolean;
}

/** Runs a repository's shell text under Bash, within the workflow's time limit, and logs what it prints. */
export async function runScript(
  { run, sandbox, learnSecrets }: Session,
  script: Script,
  env: Record<string, string>,
): Promise<ScriptResult> {
  const command = run.redactor.redact(script.name);
  const { timeoutMs } = run.workflow.hooks;
  run.log.write({ kind: 'notice', text: `Running ${command}` });
  const program = script.file ? [RUN_FILE, `${SANDBOX_WORKSPACE}/${script.file}`] : [RUN_TEXT];
  const process = sandbox.exec({ argv: ['bash', '-c', ...program], env, stdin: script.text });

  let timedOut = false;
  const deadline = setTimeout(() => {
    timedOut = true;
    stopProcess(sandbox, process, KILL_AFTER_MS);
  }, timeoutMs);
  const tail = new Tail(OUTPUT_TAIL);
  const logged = [process.stdout, process.stderr].map(async (stream) => {
    const text = new TextLog(run, 'output', tail);
    await readText(stream, run.log, async (piece) => {
      await learnSecrets();
      text.push(piece);
    });
    text.flush();
  });
  const [exit] = await Promise.all([process.exit.finally(() => clearTimeout(deadline)), ...logged]);

  const exitCode = timedOut ? null : exit.code;
  const ending = timedOut ? `timed out after ${timeoutMs} ms (hooks.timeout_ms)` : describeExit(exit);
  const failure = exitCode === 0 ? null : ending;
  if (failure) run.log.write({ kind: 'notice', text: `${command} ${failure}.`, failed: true });
  if (failure && (exitCode === null || exit.outOfMemory)) tail.add(`\nThe command ${failure}.\n`);
  // Colour codes can stand inside a secret, so what is left without them is redacted again.
  const output = run.redactor.redact(stripVTControlCharacters(tail.text));
  return { command, exitCode, timedOut, output, failure, outOfMemory: exit.outOfMemory };
}
