import type { Exit, Sandbox, SandboxProcess } from '../../adapters/sandboxes/index.js';

const SANDBOX_ANSWER_MS = 5000;

/** A sandbox that does not report the process's end in time is closed, so nothing inside can outlast a stop. */
export function stopProcess(sandbox: Sandbox, process: SandboxProcess, graceMs: number): void {
  process.stop(graceMs);
  const lastResort = setTimeout(() => sandbox.close().catch(() => {}), graceMs + SANDBOX_ANSWER_MS);
  void process.exit.then(() => clearTimeout(lastResort));
}

/** Completes "the command …". */
export function describeExit({ code, signal, outOfMemory }: Exit): string {
  if (outOfMemory) return 'ran out of memory (AGENT_CONTAINER_MEMORY_LIMIT)';
  return code === null ? `was ended by ${signal ?? 'a signal'}` : `exited with code ${code}`;
}
