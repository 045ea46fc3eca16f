import { messageOf, PullwrightError } from '../../contract/index.js';
import { runOwnScript } from './archive.js';
import { readExports } from './hooks.js';
import { runOnInstalled } from './install.js';
import type { ScriptResult } from './scripts.js';
import type { RunSandbox } from './session.js';
import { installStep } from './setup-plan.js';
import type { LateChange } from './types.js';

const OFFLINE = { npm_config_offline: 'true', UV_OFFLINE: '1', CARGO_NET_OFFLINE: 'true', PIP_RETRIES: '0' };

/** Only the files that differ are written, so what setup did to the others stays, unless all is cleaned. */
const applying = (base: string, { commit, cleans }: LateChange) => `set -e
base64 -d > .git/change.bundle
git bundle unbundle .git/change.bundle
${cleans ? 'git reset -q --hard; git clean -qffdx' : ''}
git diff --name-only -z --no-renames ${base} ${commit} > .git/change.paths
[ ! -s .git/change.paths ] || git --literal-pathspecs restore --source=${commit} --staged --worktree \
  --pathspec-from-file=.git/change.paths --pathspec-file-nul
git reset -q --soft ${commit}`;

/** Brings a change into a sandbox whose network is closed, and runs setup again to build it. Gives the step that failed. */
export async function applyLateChange(session: RunSandbox, change: LateChange): Promise<ScriptResult | null> {
  const { run, sandbox, config } = session;
  await runOwnScript(sandbox, applying(run.workspace.base, change), change.bundle.toString('base64')).catch((error) => {
    run.signal.throwIfAborted();
    const problem = `The change could not be put in the sandbox, since ${messageOf(error)}`;
    throw new PullwrightError('sandbox_unavailable', `${problem}; check that it has git 2.25 or later.`);
  });
  const text = run.workflow.hooks.beforeRun;
  let failed: ScriptResult | null = null;
  for (const step of [installStep(run, config), text && { name: 'hooks.before_run', text, tolerated: false }]) {
    if (!step) continue;
    const result = await runOnInstalled(session, step, OFFLINE);
    if (result.failure) failed ??= result;
    await readExports(session);
  }
  return failed;
}
