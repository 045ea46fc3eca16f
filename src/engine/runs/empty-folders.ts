import { chmod, lstat, mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { type Mount, PullwrightError, SANDBOX_WORKSPACE } from '../../contract/index.js';
import type { RunFolder } from './run-folders.js';
import type { AgentRun } from './types.js';

/** Mounts that show these folders of the workspace as empty. Their files stay in the change as they are. */
export async function emptyFolderMounts(run: AgentRun, folder: RunFolder, paths: string[]): Promise<Mount[]> {
  const source = join(folder.path, 'empty');
  const mounts: Mount[] = [];
  for (const path of paths) {
    const full = join(await realpath(run.workspace.path), path);
    const stats = await lstat(full).catch(() => null);
    if (!stats || stats.isFile()) continue;
    if ((await realpath(full).catch(() => null)) !== full) {
      const message = `This agent would run the code in ${path}, and a link cannot be hidden from it; make that a folder, or choose another agent.`;
      throw new PullwrightError('agent_unavailable', message);
    }
    await mkdir(source, { recursive: true });
    await chmod(source, 0o755);
    mounts.push({ source, target: `${SANDBOX_WORKSPACE}/${path}`, writable: false });
    run.log.write({ kind: 'notice', text: `The agent sees ${path} as empty, since its CLI would run what is there.` });
  }
  return mounts;
}
