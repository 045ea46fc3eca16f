import { posix } from 'node:path';
import { type Mount, SANDBOX_WORKSPACE } from '../../contract/index.js';
import { SETUP_FILE } from '../../domain/repo-config/index.js';
import type { PackageCache } from './cache.js';
import { KeptSetup } from './kept-setup.js';
import type { RunFolder } from './run-folders.js';
import { withoutSetupChanges } from './setup-changes.js';
import { type SetupInputs, setupInputs, setupKey } from './setup-key.js';
import { foldersAbove, isInside } from './setup-listing.js';
import type { RunContext } from './types.js';
import type { RunsConfig } from './variables.js';

export const AFTER_CREATE = 'hooks.after_create';

export interface SetupStep {
  name: string;
  text: string;
  file?: string;
  /** Its failure does not end the run. */
  tolerated: boolean;
}

/** The kept setup that fits a sandbox's files. */
export interface SetupPlan {
  kept: KeptSetup;
  inputs: SetupInputs;
  mounts: Mount[];
  /** Whether unpacking it would remove none of the repository's own files. */
  fits: boolean;
}

/** The step that installs the dependencies. */
export function installStep({ workflow }: RunContext, config: RunsConfig): SetupStep | null {
  const { hooks, setupScript } = workflow;
  if (hooks.afterCreate) return { name: AFTER_CREATE, text: hooks.afterCreate, tolerated: false };
  if (!setupScript || !config.PROPR_REPO_SETUP) return null;
  return { name: SETUP_FILE, file: SETUP_FILE, text: setupScript, tolerated: !config.PROPR_REPO_SETUP_STRICT };
}

/** The tree that a sandbox's setup starts from. Asked before the workspace is entered. */
export async function startingTree({ workspace, setupChanges }: RunContext): Promise<string> {
  if (workspace.isUntouched) return workspace.base;
  const { tree } = await workspace.snapshot();
  return (await withoutSetupChanges(workspace, workspace.base, tree, setupChanges?.known ?? {})).tree;
}

interface Request {
  tree: string;
  /** Whether what the step leaves in this sandbox may be kept. */
  pristine: boolean;
  agentType: string;
  /** What the workspace borrows. A submodule's mount names its commit, and so stands for the manifests inside. */
  borrowed: Mount[];
  /** All else that the step's result depends on: where it runs, and the variables and secrets that it has. */
  setting: unknown;
}

/** Waits while another sandbox makes the same setup. The caller releases `kept`. */
export async function planSetup(
  run: RunContext,
  { config, folder }: { config: RunsConfig; folder: RunFolder },
  cache: PackageCache,
  { tree, pristine, agentType, borrowed, setting }: Request,
): Promise<SetupPlan | null> {
  const step = installStep(run, config);
  if (!step || cache.limitBytes === 0) return null;
  const files = await run.workspace.listFiles(tree);
  const inputs = await setupInputs(run.workspace, files, step.text);
  const submodules = borrowed.filter(({ target }) => isInside(target, SANDBOX_WORKSPACE));
  const asWhom = inputs.text.includes('PROPR_AGENT_TYPE') ? agentType : null;
  const kept = new KeptSetup(
    cache,
    setupKey(inputs, [step.name, run.workflow.env, submodules, asWhom, setting]),
    folder,
  );
  const mounts = await kept.open(pristine, run.signal, () =>
    run.log.write({ kind: 'notice', text: `Waiting for another sandbox, which runs ${step.name} on the same base` }),
  );

  const replaced = new Set(kept.reuse?.replaces.map((path) => posix.relative(SANDBOX_WORKSPACE, path)));
  for (const { path } of inputs.files) replaced.delete(path);
  const isReplaced = (path: string) =>
    [path, ...foldersAbove(`/${path}`).map((up) => up.slice(1))].some((one) => replaced.has(one));
  return { kept, inputs, mounts, fits: replaced.size === 0 || !files.some(({ path }) => isReplaced(path)) };
}
