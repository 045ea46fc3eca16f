import { PullwrightError } from '../../../contract/index.js';
import {
  type BackupSummary,
  describePlace,
  type ExportSummary,
  exportToFile,
  exportToStream,
  requireInstance,
  resetFully,
} from '../../../features/backup/index.js';
import { Environment } from '../../../platform/config/index.js';
import { restore } from '../../service/index.js';
import { askYesOrNo } from '../input.js';
import { loadService } from '../linux.js';
import { type JsonOption, say, show } from '../terminal.js';

type Options = JsonOption & { overwrite?: boolean };

const taskCount = (count: number) => `${count} task${count === 1 ? '' : 's'}`;
const secretsText = ({ leftOut }: BackupSummary) => [...leftOut, 'API tokens and sign-ins'].join(', ');

function workText({ workLeftOut }: ExportSummary): string {
  if (workLeftOut.length === 0) return '';
  return `\nAlso left out, as they are in use, too large or held for a secret: the newest files of ${workLeftOut.join(', ')}. Keep this instance until those tasks are published.`;
}

export async function exportInstance(file: string, options: Options): Promise<void> {
  const environment = new Environment();
  const text = (summary: ExportSummary) =>
    `Exported the instance in ${describePlace(environment)}, with ${taskCount(summary.tasks)}.\nLeft out: ${secretsText(summary)}.${workText(summary)}`;
  if (file !== '-') return show(options, await exportToFile(environment, file, options), text);
  if (options.json || process.stdout.isTTY) {
    const remedy = 'send it to a file or a pipe, without --json';
    throw new PullwrightError('invalid_input', `With -, standard output is the compressed export; ${remedy}.`);
  }
  say(text(await exportToStream(environment, () => process.stdout)));
}

export async function restoreInstance(file: string, options: Options): Promise<void> {
  await show(
    options,
    await restore(new Environment(), file, options),
    (summary) =>
      `Restored the instance as of ${summary.exportedAt}, with ${taskCount(summary.tasks)}.\nStart it, and set up again: ${secretsText(summary)}.`,
  );
}

export async function reset(options: JsonOption & { queue?: boolean; full?: boolean; yes?: boolean }): Promise<void> {
  if (!options.queue && !options.full) {
    throw new PullwrightError('invalid_input', 'There are two resets; add --queue or --full, which --help describes.');
  }
  const environment = new Environment();
  requireInstance(environment);
  const place = describePlace(environment);
  const act = options.full
    ? `Delete the instance in ${place} for good, with its history, unpublished work, secrets, agents' logins and all its files in ${environment.dataDir}`
    : `Cancel every unfinished task of the instance in ${place}`;
  if (!options.yes && !(await askYesOrNo(`${act}?`))) {
    throw new PullwrightError('invalid_input', `Not confirmed, so nothing was changed: "${act}"; add --yes to do it.`);
  }
  if (options.queue) {
    const cancelled = await (await loadService()).resetQueue(environment);
    return show(options, { cancelled }, () => `Cancelled ${taskCount(cancelled.length)}.`);
  }
  const kept = await resetFully(environment);
  const rest = kept.length > 0 ? ` Left in ${environment.dataDir}, as not ours: ${kept.join(', ')}.` : '';
  await show(options, { kept }, () => `Deleted the instance.${rest}`);
}
