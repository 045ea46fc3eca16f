import { chmod } from 'node:fs/promises';
import { join } from 'node:path';
import type { Mount } from '../../contract/index.js';
import type { OpenAgent } from '../../domain/agent-accounts/index.js';
import { stopProcess } from './processes.js';
import { type RunFolder, writeFiles } from './run-folders.js';
import type { RunSandbox } from './session.js';
import type { AgentRun, KeptSession } from './types.js';

const MOUNTED_AT = '/opt/propr/session';
const ARCHIVE = 'session.tar.gz';
const MAX_TAR_MS = 60_000;
/** The agent's output names the id, and it goes into the next command line. */
const PLAIN_ID = /^\w[\w-]{0,199}$/;

// The agent wrote these files, so only the sandbox ever packs or unpacks them.
const UNPACK = `cd && tar -xzf ${MOUNTED_AT}/${ARCHIVE}`;
/** Status 1 only says that a file changed while it was read. */
const PACK = 'cd && { ls -d -- "$@" 2>/dev/null | tar -czf - -T - || [ $? = 1 ]; }';

/** As it is stored. It holds all that the agent read, so it belongs in the vault. */
export const packSession = ({ agent, id, archive }: KeptSession) =>
  Buffer.concat([Buffer.from(`${JSON.stringify({ agent, id })}\n`), archive]);

export function unpackSession(stored: Buffer): KeptSession {
  const headerEnd = stored.indexOf('\n');
  return { ...JSON.parse(stored.toString('utf8', 0, headerEnd)), archive: stored.subarray(headerEnd + 1) };
}

/** Another agent's session means nothing to this one. */
export function sessionToResume(run: AgentRun): KeptSession | null {
  const kept = run.session?.kept;
  return kept?.agent === run.agent.agent ? kept : null;
}

export async function sessionMounts(run: AgentRun, folder: RunFolder): Promise<Mount[]> {
  const kept = sessionToResume(run);
  if (!kept) return [];
  const source = join(folder.path, 'session');
  await writeFiles(source, [[ARCHIVE, kept.archive]]);
  await chmod(source, 0o755);
  return [{ source, target: MOUNTED_AT, writable: false }];
}

/** Puts the kept session into the sandbox's home, and says how the CLI is to be launched. */
export async function restoreSession(run: AgentRun, session: RunSandbox, agent: OpenAgent) {
  if (!run.session || agent.sessionPaths.length === 0) return undefined;
  const kept = sessionToResume(run);
  if (!kept || !(await shell(session, [UNPACK], 0))) return { resumeId: null };
  await run.record('session.resumed', { sessionId: kept.id, message: `${agent.alias} continues its own session` });
  return { resumeId: kept.id };
}

/** A run whose sandbox was closed under it leaves the earlier session in place. */
export async function keepSession(
  run: AgentRun,
  session: RunSandbox,
  agent: OpenAgent,
  id: string | null,
): Promise<void> {
  if (!run.session || agent.sessionPaths.length === 0 || !id || !PLAIN_ID.test(id) || run.signal.aborted) return;
  const { maxBytes, keep } = run.session;
  const archive = await shell(session, [PACK, 'pack', ...agent.sessionPaths], maxBytes);
  if (run.signal.aborted) return;
  await keep(archive && { agent: run.agent.agent, id, archive });
  if (archive) return;
  const message = `The agent's session is over ${maxBytes / 2 ** 20} MB or cannot be read, so its next run starts a new one`;
  await run.record('session.dropped', { message });
}

/** What the script printed; null if it failed, took too long or printed more than that. */
async function shell({ sandbox }: RunSandbox, script: string[], maxBytes: number): Promise<Buffer | null> {
  const process = sandbox.exec({ argv: ['sh', '-c', ...script], env: {} });
  const deadline = setTimeout(() => stopProcess(sandbox, process, 0), MAX_TAR_MS);
  process.stderr.resume();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdout) {
    const fitted = size <= maxBytes;
    size += chunk.length;
    if (size <= maxBytes) chunks.push(chunk);
    else if (fitted) stopProcess(sandbox, process, 0);
  }
  const exit = await process.exit.finally(() => clearTimeout(deadline));
  return exit.code === 0 && size <= maxBytes ? Buffer.concat(chunks) : null;
}
