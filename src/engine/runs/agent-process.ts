import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Launch } from '../../adapters/agents/index.js';
import type { Exit, Sandbox, SandboxProcess } from '../../adapters/sandboxes/index.js';
import type { AgentEvent } from '../../contract/index.js';
import { LineSplitter, MAX_LINE, readText } from './output.js';
import { stopProcess } from './processes.js';
import type { RunSandbox } from './session.js';
import type { Supervisor } from './supervisor.js';
import type { Transcript } from './transcript.js';
import type { AgentRun } from './types.js';

const REVIEW_EVERY_MS = 100;
const POLL_TRANSCRIPT_EVERY_MS = 500;
const STOP_REQUEST_POLL_MS = 500;
const KILL_AFTER_MS = 1000;
const CANCEL_PATIENCE_MS = 1000;

export interface Observers extends Pick<RunSandbox, 'refreshSecrets'>, Pick<AgentRun, 'stopRequest'> {
  supervisor: Supervisor;
  transcript: Transcript;
}

export function report(events: AgentEvent[], { transcript, supervisor }: Observers): Promise<void> {
  for (const event of events) transcript.event(event);
  transcript.write();
  return supervisor.events(events);
}

/** Runs the agent's CLI until it exits or is stopped, and all its output has been read. */
export async function runAgentProcess(session: RunSandbox, launch: Launch, observers: Observers): Promise<Exit> {
  const { sandbox, config } = session;
  const { supervisor } = observers;
  const process = startDriven(sandbox, launch);
  supervisor.hidesCutAnswers = launch.driver.hidesCutAnswers ?? false;
  let stopping: NodeJS.Timeout | undefined;
  const stop = () => stopProcess(sandbox, process, KILL_AFTER_MS);
  const stopIn = (ms: number) => {
    stopping ??= setTimeout(stop, ms);
  };
  supervisor.started(() => (stopping || launch.driver.cancel?.() ? stopIn(CANCEL_PATIENCE_MS) : stop()));
  const reviews = setInterval(() => {
    if (launch.driver.isBroken?.()) stopIn(0);
    supervisor.reviewIdleness(launch.driver.isIdle?.() ?? false, config.AGENT_EXIT_GRACE_MS);
    supervisor.review();
  }, REVIEW_EVERY_MS);
  const over = new AbortController();
  const fail = (error: unknown) => supervisor.fail(error);

  const polled = Promise.all([
    pollTranscript(launch, observers, over.signal),
    pollStopRequest(observers, over.signal),
  ]).catch(fail);
  const [exit] = await Promise.all([
    process.exit,
    readLines(session, process.stdout, 'stdout', launch, observers),
    readLines(session, process.stderr, 'stderr', launch, observers),
  ]).finally(() => {
    clearInterval(reviews);
    clearTimeout(stopping);
    supervisor.exited();
    over.abort();
  });
  await polled;
  return supervisor.dismissed ? { ...exit, code: 0, signal: null } : exit;
}

/**
 * Input that is whole from the start is given as a file. Unlike a pipe, that can be opened again as `/dev/stdin` after
 * its writer has gone, which scripts do.
 */
export function startDriven(sandbox: Sandbox, { command, driver }: Launch): SandboxProcess {
  let process: SandboxProcess | undefined;
  const early = { text: '', hasEnded: false };
  driver.start({
    write: (text) => (process ? process.stdin.write(text) : void Object.assign(early, { text: early.text + text })),
    end: () => (process ? process.stdin.end() : void Object.assign(early, { hasEnded: true })),
  });
  process = sandbox.exec({ ...command, stdin: early.hasEnded ? early.text : { open: true } });
  if (!early.hasEnded) process.stdin.write(early.text);
  return process;
}

async function readLines(
  { run }: RunSandbox,
  stream: Readable,
  name: 'stdout' | 'stderr',
  { driver }: Launch,
  observers: Observers,
): Promise<void> {
  const { supervisor, transcript } = observers;
  const text = `A line of the agent's output was cut at about ${MAX_LINE} characters.`;
  const splitter = new LineSplitter(run.redactor, () => run.log.write({ kind: 'notice', text }));
  const parse = (lines: string[]) => {
    const events: AgentEvent[] = [];
    // A CLI may report its dismissal as an error.
    if (supervisor.dismissed) return;
    for (const line of lines) for (const event of driver[name](line)) events.push(event);
    return report(events, observers);
  };
  await readText(stream, run.log, async (piece) => {
    supervisor.activity();
    await observers.refreshSecrets();
    // Standard output is redacted after parsing, since a secret such as "assistant" would break its records.
    const lines = splitter.push(name === 'stderr' ? transcript.stderr.push(piece) : piece);
    if (name === 'stdout' && lines.length === 0 && splitter.blank) supervisor.blankOutput(piece);
    await parse(lines);
  });
  if (name === 'stderr') await parse(splitter.push(transcript.stderr.flush()));
  await parse(splitter.end());
}

async function pollStopRequest({ stopRequest, supervisor }: Observers, over: AbortSignal): Promise<void> {
  while (stopRequest && (await sleep(STOP_REQUEST_POLL_MS, true, { signal: over }).catch(() => false))) {
    const ending = await stopRequest();
    if (ending) return supervisor.stopRequest(ending);
  }
}

async function pollTranscript(launch: Launch, observers: Observers, over: AbortSignal): Promise<void> {
  let seen: string | undefined;
  while (launch.pollTranscript && (await sleep(POLL_TRANSCRIPT_EVERY_MS, true, { signal: over }).catch(() => false))) {
    const { version, events } = await launch.pollTranscript();
    if (version !== seen) observers.supervisor.activity();
    seen = version;
    await observers.refreshSecrets();
    await report(events, observers);
  }
}
