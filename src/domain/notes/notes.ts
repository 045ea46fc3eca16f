import type { Selectable } from 'kysely';
import { NOTE_LIMITS, type Note, PullwrightError, StaleRevision } from '../../contract/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import { withoutInvisibles } from '../../platform/markdown/index.js';
import type { Redactor } from '../../platform/secrets/index.js';

type Content = Pick<Note, 'text' | 'paths'>;
type NewNote = Content & Pick<Note, 'repositoryId' | 'author' | 'url'>;

/** Names a note, and the revision of it that the caller saw, if they say. */
interface NoteAddress {
  repositoryId: string;
  id: number;
  revision?: number;
}

const sizeOf = ({ text, paths }: Content) => text.length + paths.join().length;
const isSame = (one: Content, other: Content) => one.text === other.text && one.paths.join() === other.paths.join();

/** What a repository's maintainers want every task to know. Methods that take `db` can join a transaction. */
export class Notes {
  constructor(private readonly parts: { db: Database; redactor: Redactor }) {}

  /** Oldest first. */
  async list(repositoryId: string, db = this.parts.db): Promise<Note[]> {
    const rows = db.selectFrom('repository_notes').selectAll().where('repository_id', '=', repositoryId);
    return (await rows.orderBy('id').execute()).map(toNote);
  }

  /** A note that is there already is returned as it is. */
  add(note: NewNote, db = this.parts.db): Promise<Note> {
    return inTransaction(db, async (trx) => {
      const content = this.checked(note);
      const others = await this.list(note.repositoryId, trx);
      const twin = others.find((other) => other.state === 'active' && isSame(other, content));
      if (twin) return twin;
      requireRoom(others, content);
      return this.insert(trx, { ...note, ...content }, { state: 'active', task_id: null });
    });
  }

  /** An agent's lesson. It is dropped if it is known, too long, or one too many. */
  async propose(trx: Database, note: NewNote, taskId: string): Promise<Note | null> {
    const content = this.cleaned(note);
    const others = await this.list(note.repositoryId, trx);
    const isFull = others.filter(({ state }) => state === 'proposed').length >= NOTE_LIMITS.proposals;
    if (isFull || problemOf(content) || others.some((other) => isSame(other, content))) return null;
    return this.insert(trx, { ...note, ...content }, { state: 'proposed', task_id: taskId });
  }

  accept(address: NoteAddress, author: string, db = this.parts.db): Promise<Note> {
    return this.change(db, address, (note) => (note.state === 'active' ? note : { ...note, state: 'active', author }));
  }

  edit(address: NoteAddress, { text, paths }: Partial<Content>): Promise<Note> {
    return this.change(this.parts.db, address, (note) => ({
      ...note,
      ...this.checked({ text: text ?? note.text, paths: paths ?? note.paths }),
    }));
  }

  async remove({ repositoryId, id }: NoteAddress, db = this.parts.db): Promise<void> {
    if (!(await this.list(repositoryId, db)).some((note) => note.id === id)) throw noSuchNote(id);
    await db.deleteFrom('repository_notes').where('id', '=', id).execute();
  }

  private change(db: Database, { repositoryId, id, revision }: NoteAddress, apply: (note: Note) => Note) {
    return inTransaction(db, async (trx) => {
      const all = await this.list(repositoryId, trx);
      const note = all.find((each) => each.id === id);
      if (!note) throw noSuchNote(id);
      if (revision !== undefined && revision !== note.revision) {
        throw new StaleRevision(`Note ${id} was changed meanwhile; read it again first.`);
      }
      const next = { ...apply(note), revision: note.revision + 1 };
      if (next.state === 'active')
        requireRoom(
          all.filter((other) => other !== note),
          next,
        );
      const { state, text, author } = next;
      const row = { state, text, author, paths: JSON.stringify(next.paths), revision: next.revision };
      await trx.updateTable('repository_notes').set(row).where('id', '=', id).execute();
      return next;
    });
  }

  private cleaned({ text, paths }: Content): Content {
    return this.parts.redactor.redactDeep({
      text: withoutInvisibles(text).trim(),
      paths: paths.map(withoutInvisibles),
    });
  }

  private checked(given: Content): Content {
    const content = this.cleaned(given);
    const problem = problemOf(content);
    if (problem) throw new PullwrightError('invalid_input', problem);
    return content;
  }

  private async insert(trx: Database, note: NewNote, origin: { state: Note['state']; task_id: string | null }) {
    const { repositoryId: repository_id, text, author, url } = note;
    const row = {
      repository_id,
      text,
      author,
      url,
      paths: JSON.stringify(note.paths),
      revision: 1,
      created_at: Date.now(),
    };
    return toNote(
      await trx
        .insertInto('repository_notes')
        .values({ ...row, ...origin })
        .returningAll()
        .executeTakeFirstOrThrow(),
    );
  }
}

const noSuchNote = (id: number) => new PullwrightError('not_found', `This repository has no note ${id}.`);

function problemOf({ text, paths }: Content): string | null {
  if (text === '') return 'The note is empty; say what to remember.';
  if (text.length > NOTE_LIMITS.textLength)
    return `A note holds at most ${NOTE_LIMITS.textLength} characters; shorten it.`;
  const isTooMany = paths.length > NOTE_LIMITS.paths || paths.some((path) => path.length > 200);
  return isTooMany ? `A note names at most ${NOTE_LIMITS.paths} paths of 200 characters each; use a glob.` : null;
}

function requireRoom(others: Note[], added: Content): void {
  const used = others.reduce((sum, note) => sum + (note.state === 'active' ? sizeOf(note) : 0), 0);
  if (used + sizeOf(added) <= NOTE_LIMITS.totalLength) return;
  const problem = `A repository's notes hold at most ${NOTE_LIMITS.totalLength} characters, and ${used} are used`;
  throw new PullwrightError('too_large', `${problem}; remove or shorten some first.`);
}

function toNote(row: Selectable<Tables['repository_notes']>): Note {
  const { id, state, text, author, url, revision } = row;
  const origin = {
    repositoryId: row.repository_id,
    taskId: row.task_id,
    createdAt: new Date(row.created_at).toISOString(),
  };
  return { id, state, text, paths: JSON.parse(row.paths), author, url, revision, ...origin };
}
