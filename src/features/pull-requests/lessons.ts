import { NOTE_LIMITS, type Note, splitAnswer } from '../../contract/index.js';
import { readNoteText } from '../../domain/notes/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { code, paragraphs, quote } from '../../platform/markdown/index.js';
import { remarksOf } from './input.js';
import type { PullJobParts } from './parts.js';

export const ASK_FOR_LESSON = paragraphs(
  '## A lesson',
  "If the maintainers stated a rule of this project that later tasks should follow too, or asked you to remember something, and neither the repository's instructions nor its notes have it, propose it: " +
    'one or two sentences, on a new line between <lesson> and </lesson>. Start it with `paths=GLOB,GLOB` if it is about some files only. Most follow-ups teach none.',
);

/** In the transaction that ends the follow-up. The lesson reaches no prompt until a maintainer accepts it. */
export async function proposeLesson({ notes, inbox }: PullJobParts, trx: Database, task: Task): Promise<void> {
  const { lesson } = splitAnswer(task.summary ?? '');
  if (!lesson) return;
  const { id: taskId, repositoryId } = task;
  const origin = {
    repositoryId,
    author: task.agent ?? 'An agent',
    url: remarksOf(task)[0]?.url ?? task.pullRequest?.url ?? null,
  };
  const note = await notes.propose(trx, { ...readNoteText(lesson), ...origin }, taskId);
  if (!note) return;
  await inbox.add(trx, {
    key: `lesson:${note.id}`,
    severity: 'info',
    title: `A lesson is proposed for ${task.repository}`,
    body: note.text,
    taskId,
    repositoryId,
    path: `/repositories/${repositoryId}`,
  });
}

export function lessonText({ id, state, text, paths }: Note): string {
  const scope = paths.length > 0 ? `, for ${paths.map((path) => code(path)).join(', ')}` : '';
  return paragraphs(
    state === 'proposed'
      ? `**The agent proposes a lesson** for later tasks${scope}:`
      : `**Lesson accepted** as note ${id}${scope}:`,
    quote(text, 3 * NOTE_LIMITS.textLength),
    state === 'proposed' && `It counts once a maintainer comments \`/accept ${id}\`; \`/forget ${id}\` turns it down.`,
  );
}
