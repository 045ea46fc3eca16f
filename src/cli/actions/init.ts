import { lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PullwrightError } from '../../model/index.js';
import { openCheckout } from '../init/checkout.js';
import { proposeWorkflow } from '../init/propose.js';
import { askYesOrNo } from '../input.js';
import { type JsonOption, say, show } from '../terminal.js';

const WORKFLOW_FILE = '.propr/workflow.yml';

export async function init(dir: string, options: JsonOption & { print?: boolean; force?: boolean }): Promise<void> {
  const checkout = await openCheckout(dir);
  const proposal = proposeWorkflow(checkout);
  const path = join(checkout.root, WORKFLOW_FILE);
  if (!options.json) await show(options, proposal, ({ text }) => text.trimEnd());
  for (const note of proposal.notes) say(note, 'yellow');
  if (!options.print) {
    await write(path, proposal.text, options.force ?? false);
    say(`Wrote ${path}. Read it, then commit it to the base branch: tasks take their rules from there.`, 'green');
  }
  if (options.json) await show(options, { path, written: !options.print, ...proposal }, ({ text }) => text);
}

async function write(path: string, text: string, force: boolean): Promise<void> {
  const folder = lstatSync(dirname(path), { throwIfNoEntry: false });
  if (folder && !folder.isDirectory()) {
    throw new PullwrightError('invalid_input', `${dirname(path)} is not a folder; move it away, or use --print.`);
  }
  if (lstatSync(path, { throwIfNoEntry: false })) {
    if (!force && !(await askYesOrNo(`Replace ${path}?`))) {
      throw new PullwrightError('invalid_input', `${path} exists, and was left as it is; --force replaces it.`);
    }
    // If it is a link, what it points to stays.
    rmSync(path);
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: 'wx' });
}
