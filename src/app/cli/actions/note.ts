import type { Note } from '../../../contract/index.js';
import { connect } from '../connection.js';
import { readPrompt, repositoryReference } from '../input.js';
import { type JsonOption, show } from '../terminal.js';

type NoteOptions = JsonOption & { paths?: string[] };

async function inRepository(reference: string) {
  const client = connect();
  return { client, repository: await repositoryReference(client, reference) };
}

export async function add(reference: string, typed: string, options: NoteOptions): Promise<void> {
  const text = await readPrompt(typed);
  const { client, repository } = await inRepository(reference);
  await show(
    options,
    await client.addNote({ repository, text, paths: options.paths }),
    ({ id }) => `Added note ${id}.`,
  );
}

export async function list(reference: string, options: JsonOption): Promise<void> {
  const { client, repository } = await inRepository(reference);
  const { notes } = await client.listNotes({ repository });
  await show(options, notes, () => notes.map(noteText).join('\n\n') || 'No notes.');
}

export async function edit(reference: string, id: string, typed: string | undefined, options: NoteOptions) {
  const text = typed === undefined ? undefined : await readPrompt(typed);
  const { client, repository } = await inRepository(reference);
  await show(options, await client.updateNote({ repository, id, text, paths: options.paths }), noteText);
}

export async function accept(reference: string, id: string, options: JsonOption): Promise<void> {
  const { client, repository } = await inRepository(reference);
  await show(options, await client.acceptNote({ repository, id }), noteText);
}

export async function remove(reference: string, id: string, options: JsonOption): Promise<void> {
  const { client, repository } = await inRepository(reference);
  await client.removeNote({ repository, id });
  await show(options, { removed: Number(id) }, () => `Removed note ${id}.`);
}

function noteText({ id, state, text, paths, author, url }: Note): string {
  const facts = [
    `${state === 'proposed' ? 'proposed by' : 'from'} ${author}`,
    url,
    paths.length > 0 && `for ${paths.join(', ')}`,
  ];
  return `Note ${id}, ${facts.filter(Boolean).join(', ')}\n${text.replace(/^/gm, '  ')}`;
}
