import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import {
  hasCode,
  messageOf,
  PullwrightError,
  passingTests,
  type Trial,
  trialProblem,
  triedCells,
} from '../../../contract/index.js';
import { SETUP_FILE, WORKFLOW_FILE } from '../../../domain/repo-config/index.js';
import { type Detection, detect, hasChecks, workflowFileOf } from '../../../engine/detect/index.js';
import { Environment } from '../../../platform/config/index.js';
import type { TryOnceOptions } from '../../service/index.js';
import { type Checkout, openCheckout } from '../checkout.js';
import { askYesOrNo } from '../input.js';
import { loadService } from '../linux.js';
import { liveProgress } from '../progress.js';
import { stopSignal } from '../signals.js';
import { type JsonOption, oneLine, say, show, table } from '../terminal.js';

type InitOptions = JsonOption &
  Pick<TryOnceOptions, 'agent' | 'agentCommand' | 'model' | 'sandbox'> & {
    print?: boolean;
    force?: boolean;
    trial?: boolean;
    maxCost?: number;
  };

export async function init(dir: string, options: InitOptions): Promise<void> {
  const checkout = await openCheckout(dir);
  const path = join(checkout.root, WORKFLOW_FILE);
  // Before the trial, which may take minutes and cost money.
  if (!options.print) await confirmWriting(path, options.force ?? false);

  const hasSetup = checkout.paths.includes(SETUP_FILE);
  const detection = await detect(checkout, { hasSetup });
  const notes = hasSetup ? [`Setup is left to ${SETUP_FILE}.`] : [];
  const trial = options.trial ? await tryOut(checkout, detection, options, notes) : null;
  const proposal = trial?.proposal ?? detection.proposal;
  const file = await workflowFileOf(proposal, trial);
  notes.push(...proposal.leftOut.map(({ command, reason }) => `Left out ${command}: ${reason}`));
  if (file.validation.length === 0) notes.push('No checks were found: until you list some, changes are "not checked".');

  if (!options.json) await show(options, file, ({ text }) => text.trimEnd());
  if (trial) say(`\n${trialTable(trial)}\n`);
  for (const note of notes) say(note, 'yellow');
  const problem = trial && trialProblem(trial);
  if (problem)
    say(
      options.agent || options.agentCommand ? problem : `${problem} With --agent NAME, an agent mends the proposal.`,
      'red',
    );
  if (!options.print) {
    write(path, file.text);
    say(`Wrote ${path}. Read it, then commit it to the base branch: tasks take their rules from there.`, 'green');
  }
  if (options.json) await show(options, { path, written: !options.print, ...file, notes, trial, problem }, () => '');
}

/** Null, with a note, where there can be no trial. */
async function tryOut(checkout: Checkout, { proposal, paths }: Detection, options: InitOptions, notes: string[]) {
  const { agent, agentCommand, model, sandbox, maxCost } = options;
  const hasAgent = Boolean(agent || agentCommand);
  if (!hasChecks(proposal) && !hasAgent) return null;
  const sources = [...paths, ...proposal.commands.map(({ source }) => source), SETUP_FILE];
  const obstacle = process.platform === 'linux' ? await checkout.whyUntriable(sources) : 'that needs Linux; use WSL2';
  if (obstacle) {
    const message = `Nothing was tried, because ${obstacle}, and run init again.`;
    if (hasAgent) throw new PullwrightError('invalid_input', message);
    notes.push(message);
    return null;
  }

  const { tryOnce } = await loadService();
  const result = await tryOnce(new Environment(), {
    ...{ agent, agentCommand, model, sandbox },
    ...liveProgress(),
    repo: checkout.root,
    maxCostUsd: maxCost || undefined,
    signal: stopSignal('Stopping the trial…'),
  }).catch((error: unknown) => {
    if (hasAgent || !hasCode(error, 'sandbox_unavailable')) throw error;
    notes.push(`Nothing was tried. ${messageOf(error)}`);
  });
  if (!result) return null;
  const { task, trials } = result;
  const [first, mended] = trials;
  if (!first || task.state === 'cancelled') {
    throw new PullwrightError(
      'conflict',
      `${task.error ?? 'The trial gave no result.'} With --no-trial, init only reads files.`,
    );
  }
  if (task.error) notes.push(`The agent did not mend the proposal: ${task.error}`);
  if (!mended) return first;
  // Commands that pass by running fewer tests have mended nothing.
  const gain = passingTests(mended) - passingTests(first);
  const isBetter = gain > 0 || (gain === 0 && trialProblem(mended) === null);
  notes.push(
    isBetter
      ? 'The agent mended the proposal.'
      : `The agent's commands did no better, and are not used:\n${trialTable(mended)}`,
  );
  return isBetter ? mended : first;
}

function trialTable({ commands }: Trial): string {
  const rows = commands.map((tried) => {
    const { result, time, tests } = triedCells(tried);
    return [oneLine(tried.command, 60), tried.kind, result, time, tests, tried.leftOut ?? ''];
  });
  return table([['COMMAND', 'KIND', 'RESULT', 'TIME', 'TESTS', ''], ...rows]).replace(/ +$/gm, '');
}

async function confirmWriting(path: string, force: boolean): Promise<void> {
  const folder = lstatSync(dirname(path), { throwIfNoEntry: false });
  if (folder && !folder.isDirectory()) {
    throw new PullwrightError('invalid_input', `${dirname(path)} is not a folder; move it away, or use --print.`);
  }
  if (lstatSync(path, { throwIfNoEntry: false }) && !force && !(await askYesOrNo(`Replace ${path}?`))) {
    throw new PullwrightError('invalid_input', `${path} exists, and was left as it is; --force replaces it.`);
  }
}

function write(path: string, text: string): void {
  // If it is a link, what it points to stays.
  rmSync(path, { force: true });
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
}
