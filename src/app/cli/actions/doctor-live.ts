import { LIVE_AGENT_CAP_USD, type LiveStep, PullwrightError } from '../../../contract/index.js';
import { Environment } from '../../../platform/config/index.js';
import { askYesOrNo } from '../input.js';
import { loadService } from '../linux.js';
import { stopSignal } from '../signals.js';
import { type JsonOption, printable, say, show, table } from '../terminal.js';

export async function doctorLive(
  source: string,
  options: JsonOption & { yes?: boolean; agent?: string },
): Promise<void> {
  const { agent } = options;
  const { checkLiveOnce } = await loadService();
  const cost = agent ? `The request of ${agent} is capped at $${LIVE_AGENT_CAP_USD}.` : 'It uses no model.';
  const effect = 'This opens and closes an issue and a pull request, and pushes and deletes two branches.';
  if (!options.yes && !(await askYesOrNo(printable(`${effect} ${cost} Is ${source} a scratch repository?`)))) {
    throw new PullwrightError('invalid_input', `Nothing was done. ${effect} Confirm a scratch repository with --yes.`);
  }
  const { steps } = await checkLiveOnce(new Environment(), {
    source,
    agent,
    signal: stopSignal('Stopping, and cleaning up…'),
    onStep: ({ subject, status }) => say(`${subject}: ${status}`, 'dim'),
  });
  process.exitCode = steps.some(({ status }) => status === 'problem' || status === 'skipped') ? 1 : 0;
  await show(options, steps, stepsTable);
}

const stepsTable = (steps: LiveStep[]) =>
  table([
    ['STEP', 'RESULT', 'DETAIL'],
    ...steps.flatMap(({ subject, status, detail, remedy }) => [
      [subject, status, detail],
      ...(remedy ? [['', '', remedy]] : []),
    ]),
  ]);
