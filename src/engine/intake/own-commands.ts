import { hasCode, NOTE_LIMITS, PullwrightError } from '../../contract/index.js';
import { readNoteText } from '../../domain/notes/index.js';
import type { Database } from '../../platform/database/index.js';
import { inline, paragraphs, quote } from '../../platform/markdown/index.js';
import type { SubjectKey } from './events.js';
import type { IntakeParts } from './parts.js';
import type { Post } from './post.js';
import type { TypedCommand } from './screening.js';
import { commandList, helpOpening, usageLine } from './usage.js';

const OWN_COMMANDS = ['help', 'remember', 'accept', 'forget'] as const;
type OwnCommand = TypedCommand & { name: (typeof OWN_COMMANDS)[number] };

/** Those that start no work, and mean the same on an issue and on a pull request. */
export const isOwnCommand = (command: TypedCommand): command is OwnCommand =>
  OWN_COMMANDS.some((name) => name === command.name);

/** What the command does, giving its reply, and the `rest` of its comment, which may ask for work. */
export function ownCommand(
  { notes }: IntakeParts,
  key: SubjectKey,
  post: Post,
  { name, words, before, after }: OwnCommand,
) {
  const [repositoryId, author] = [key.repository_id, post.author?.login ?? ''];
  // A rule may also stand above a bare `/remember`.
  const below = `${words}\n${after}`.trim();
  // One paragraph is the rule. A mail program puts other people's words below it.
  const [rule = '', ...others] = (below || before).split(/\n\s*\n|\n(?= *>)/);

  async function perform(trx: Database): Promise<string> {
    if (name === 'help') return paragraphs(helpOpening(key.subject), commandList(key.subject));
    if (name === 'remember') {
      const { id, text } = await notes.add(
        { ...readNoteText(rule.startsWith('>') ? '' : rule), repositoryId, author, url: post.url || null },
        trx,
      );
      return paragraphs(
        `**Remembered** as note ${id}. Every later task and review gets it; \`/forget ${id}\` removes it.`,
        quote(text, 3 * NOTE_LIMITS.textLength),
      );
    }
    const id = Number(/^(?:note |lesson )?#?(\d{1,9})\.?$/i.exec(words)?.[1]);
    if (!id) throw new PullwrightError('invalid_input', `It needs the number of a note. Usage: ${usageLine(name)}`);
    if (name === 'forget')
      return notes.remove({ repositoryId, id }, trx).then(() => `**Forgotten.** Note ${id} is removed.`);
    await notes.accept({ repositoryId, id }, author, trx);
    return `**Accepted.** Every later task and review gets note ${id}.`;
  }

  const act = (trx: Database) =>
    perform(trx).catch((error) => {
      if (!hasCode(error, 'invalid_input', 'not_found', 'too_large')) throw error;
      return `**Not done.** ${inline(error.message)}`;
    });
  return { act, rest: name === 'remember' ? paragraphs(below && before, ...others) : paragraphs(before, after.trim()) };
}
