import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { type Finding, messageOf, PullwrightError } from '../../contract/index.js';
import { lastWords } from './host.js';
import { makeFolder } from './mounts.js';
import type { RunFolders } from './run-folders.js';
import type { SandboxProvider } from './types.js';

export async function trialFinding(provider: SandboxProvider): Promise<Finding> {
  const subject = `sandbox (${provider.name})`;
  try {
    await provider.verify();
    return { subject, status: 'ok', detail: 'starts, and runs commands as an unprivileged user' };
  } catch (error) {
    const message = messageOf(error);
    const [, detail = message, remedy] = /^(.*); (.*)$/s.exec(message) ?? [];
    return { subject, status: 'problem', detail, remedy };
  }
}

/** Starts a real sandbox and writes a file in it. */
export async function tryOut(provider: SandboxProvider, folders: RunFolders, image?: string): Promise<void> {
  const scratch = folders.create('trial');
  try {
    const sandbox = await provider.start({
      runId: 'trial',
      image,
      workspace: makeFolder(join(scratch.path, 'workspace'), 0o755),
      home: makeFolder(join(scratch.path, 'home'), 0o755),
      mounts: [],
      programs: [],
      ports: [],
      leaseMs: 60_000,
    });
    const { stdout, stderr, exit } = sandbox.exec({ argv: ['sh', '-c', ': > trial'], env: {} });
    stdout.resume();
    const [complaint, { code }] = await Promise.all([text(stderr), exit]).finally(sandbox.close);
    if (code === 0) return;
    const message = `A command failed in the sandbox (${lastWords(complaint)}); see docs/operating/sandboxes.md.`;
    throw new PullwrightError('sandbox_unavailable', message);
  } finally {
    await folders.remove(scratch);
  }
}
