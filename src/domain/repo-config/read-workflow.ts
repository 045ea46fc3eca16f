import { posix } from 'node:path';
import { invalidFile, readText, SETUP_FILE, WORKFLOW_FILE } from './files.js';
import type { ParsedWorkflow } from './parse.js';
import { DEFAULT_CHECK_TIMEOUT_MS, MAX_COMMAND_MS } from './schema.js';
import type { ReadBaseFile, Workflow } from './types.js';

const MISNAMED_FILE = '.propr/workflow.yaml';

/** Throws `invalid_workflow`, naming the file, the line and the key. */
export async function readWorkflow(read: ReadBaseFile): Promise<Workflow> {
  const text = await readText(read, WORKFLOW_FILE);
  if (text === null && (await readText(read, MISNAMED_FILE)) !== null) {
    throw invalidFile(MISNAMED_FILE, `rules are only read from ${WORKFLOW_FILE}; rename the file`);
  }
  const parsed: ParsedWorkflow = text
    ? (await import('./parse.js')).parseWorkflow(text)
    : { file: {}, lineOf: () => 1 };
  const { hooks, network, limits, auto_merge: autoMerge, ...file } = parsed.file;
  const afterCreate = unlessBlank(hooks?.after_create);
  return {
    hooks: {
      afterCreate,
      beforeRun: unlessBlank(hooks?.before_run),
      afterRun: unlessBlank(hooks?.after_run),
      beforeRemove: unlessBlank(hooks?.before_remove),
      timeoutMs: hooks?.timeout_ms ?? MAX_COMMAND_MS,
    },
    setupScript: unlessBlank(await readText(read, SETUP_FILE)),
    instructions: await readInstructions(read, parsed),
    validation: file.validation ?? [],
    listsValidation: Array.isArray(file.validation),
    inferred: null,
    testReports: file.test_reports ?? [],
    env: file.env ?? {},
    lfs: file.lfs ?? [],
    signOff: file.sign_off ?? false,
    format: file.format ?? [],
    fixCi: file.fix_ci ?? false,
    updateBranch: file.update_branch ?? false,
    network: { mode: network?.mode ?? null, allow: network?.allow ?? [] },
    limits: {
      maxParallelTasks: limits?.max_parallel_tasks ?? null,
      maxCostUsd: limits?.max_cost_usd || null,
      maxRepairRounds: limits?.max_repair_rounds ?? 2,
      checkTimeoutMs: limits?.check_timeout_ms ?? DEFAULT_CHECK_TIMEOUT_MS,
    },
    protectedPaths: file.protected_paths ?? [],
    autoMerge: {
      enabled: autoMerge?.enabled ?? false,
      method: autoMerge?.method ?? 'squash',
      protectedPaths: autoMerge?.protected_paths ?? [],
    },
    previews: file.previews
      ? {
          types: file.previews.types?.flatMap((type) => type ?? []) ?? [],
          instructions: unlessBlank(file.previews.instructions),
        }
      : null,
  };
}

function unlessBlank(text: string | null | undefined): string | null {
  return text?.trim() ? text : null;
}

async function readInstructions(read: ReadBaseFile, { file, lineOf }: ParsedWorkflow): Promise<string | null> {
  if (!file.instructions) return null;
  const path = posix.normalize(file.instructions);
  const refuse = (problem: string) =>
    invalidFile(WORKFLOW_FILE, `instructions names ${path.slice(0, 200)}, which ${problem}`, lineOf('instructions'));
  const text = await readText(read, path, refuse);
  if (text === null) throw refuse('is not a file on the base branch; add it or correct the path');
  return text;
}
