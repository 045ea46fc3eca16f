import { isFailing, keptCommands, type Proposal, type ProposedCommand, type Trial } from '../../contract/index.js';
import { setupScriptOf } from './detect.js';

const HEADER = '# Rules for Pullwright. It reads them from the base branch, and runs each command in its sandbox.\n';
const NO_CHECKS = '# No check was found. List shell lines that must pass on every change:\n# validation: [make test]\n';

const comment = (text: string) => `${text.replace(/\p{Cc}(?<!\n)/gu, ' ').replace(/^/gm, '# ')}\n`;

/** The proposal as a `.propr/workflow.yml`. After a trial, only what can run is in force; the rest is in comments. */
export async function workflowFileOf(proposal: Proposal, trial: Trial | null) {
  const { stringify } = await import('yaml');
  // In a workflow file, a check that always fails with no test to blame would fail every change.
  const broken = trial ? keptCommands(trial).filter((one) => isFailing(one) && !one.tests?.failed) : [];
  const used: ProposedCommand[] = trial
    ? keptCommands(trial).filter((one) => !broken.includes(one))
    : proposal.commands;
  const setup = used.filter(({ kind }) => kind === 'setup').map(({ command }) => command);
  const validation = used.filter(({ kind }) => kind !== 'setup').map(({ command }) => command);
  const { env, format } = proposal;

  const rules = {
    ...(setup.length > 0 && { hooks: { after_create: setupScriptOf(setup) } }),
    ...(Object.keys(env).length > 0 && { env }),
    ...(format.length > 0 && { format }),
    ...(validation.length > 0 && { validation }),
  };
  const unused = [
    ...(trial?.commands.filter(({ leftOut }) => leftOut) ?? []).map(
      ({ command, leftOut }) => `${command}\n  ${leftOut}`,
    ),
    ...broken.map(({ command }) => `${command}\n  It fails on the unchanged files.`),
  ];
  const text = [
    HEADER,
    Object.keys(rules).length > 0 ? stringify(rules, { lineWidth: 0 }) : '',
    validation.length === 0 ? NO_CHECKS : '',
    unused.length > 0 ? `\n${comment(['Left out after the trial:', ...unused].join('\n'))}` : '',
  ].join('');
  return { setup, format, validation, text };
}
