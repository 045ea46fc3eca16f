import type { GoalDetail, GoalMessage, GoalRound } from '../../contract/index.js';
import { cut, paragraphs } from '../../platform/markdown/index.js';
import { DONE_MARK } from './note.js';

const NOTES_SHOWN = 5;
const NOTE_LENGTH = 3000;
const MAX_EARLIER_CHARACTERS = 200_000;

const section = (title: string, parts: string[]) => parts.length > 0 && paragraphs(`## ${title}`, ...parts);

const messageText = ({ author, text }: GoalMessage) => paragraphs(`### From ${author ?? 'the owner'}`, text);

const roundText = ({ number, commit, note }: GoalRound) =>
  paragraphs(`### Round ${number}${commit ? '' : ' (changed nothing)'}`, cut(note, NOTE_LENGTH));

/** By length and not by number, since the first short instruction applies as much as the latest. */
function newestThatFit(messages: GoalMessage[]): GoalMessage[] {
  let length = 0;
  const firstLeftOut = messages.findLastIndex(({ text }) => {
    length += text.length;
    return length > MAX_EARLIER_CHARACTERS;
  });
  return messages.slice(firstLeftOut + 1);
}

/** Whole in every round: the CLI's own session may be gone, compacted or another agent's. */
export function roundPrompt({ objective, rounds, messages, deadline, task }: GoalDetail): string {
  const earlier = newestThatFit(messages.filter(({ round }) => round !== null));
  const failedChecks =
    rounds.at(-1)?.proof === 'failed' ? task.proof.checks.filter(({ verdict }) => verdict === 'failed') : [];
  return paragraphs(
    `This is round ${rounds.length + 1} of your work toward this goal:`,
    objective,
    section('Your latest progress notes', rounds.slice(-NOTES_SHOWN).map(roundText)),
    section(
      'Checks that failed on the last checkpoint',
      failedChecks.map(({ command, output }) => `$ ${command}\n${output}`),
    ),
    section('Earlier messages from the team, which still apply', earlier.map(messageText)),
    section(
      'New messages from the team: act on these first',
      messages.filter(({ round }) => round === null).map(messageText),
    ),
    '## How rounds work',
    'Take one coherent step toward the goal, of half an hour at most, and end your turn. Your files are then ' +
      'committed and pushed as a checkpoint, and the next round starts from it, in a fresh sandbox.' +
      (deadline ? ` The work is stopped at ${deadline}; it is now ${new Date().toISOString()}.` : ''),
    'Your final message is the progress note: what this round did, and what remains. Your status is about this step alone.',
    `Only when the whole goal is reached, add a line that holds nothing but ${DONE_MARK}. The goal is then done if the repository's checks pass.`,
  );
}
