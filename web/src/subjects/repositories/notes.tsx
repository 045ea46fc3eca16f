import { NotebookPen, Pencil, Plus, Trash2 } from 'lucide-react';
import { api, useCan, useOperation } from '../../api';
import type { Note } from '../../contract';
import { NOTE_LIMITS } from '../../contract';
import {
  ActionButton,
  Badge,
  Card,
  DialogButton,
  Empty,
  Form,
  type FormValues,
  Loaded,
  TextArea,
  Time,
} from '../../ui';

function NoteForm({ repository, note }: { repository: string; note?: Note }) {
  function save(values: FormValues, revision: number | undefined) {
    const content = {
      repository,
      text: values.text('text'),
      paths: values
        .text('paths')
        .split('\n')
        .filter((line) => line.trim()),
    };
    return note ? api.updateNote({ ...content, id: note.id, revision }) : api.addNote(content);
  }
  return (
    <Form submitLabel="Save note" revision={note?.revision} draft={`note ${repository} ${note?.id}`} onSubmit={save}>
      <TextArea label="Note" name="text" required maxLength={NOTE_LIMITS.textLength} defaultValue={note?.text} />
      <TextArea
        label="Only for these paths"
        name="paths"
        rows={2}
        className="mono"
        defaultValue={note?.paths.join('\n')}
        hint="One glob a line, such as src/ui/**. Empty means all."
      />
    </Form>
  );
}

function NoteActions({ repository, note }: { repository: string; note: Note }) {
  const { id, revision, state } = note;
  return (
    <div className="row">
      {state === 'proposed' && (
        <ActionButton aria-label={`Accept note ${id}`} action={() => api.acceptNote({ repository, id, revision })}>
          Accept
        </ActionButton>
      )}
      <DialogButton
        variant="quiet"
        icon={Pencil}
        aria-label={`Edit note ${id}`}
        title="Edit the note"
        content={<NoteForm repository={repository} note={note} />}
      />
      <ActionButton
        variant="quiet"
        icon={Trash2}
        aria-label={`Remove note ${id}`}
        action={() => api.removeNote({ repository, id })}
        confirm={{ title: 'Remove this note?', body: 'Later tasks will not get it.', label: 'Remove note' }}
      />
    </div>
  );
}

export function Notes({ repository }: { repository: string }) {
  const query = useOperation('listNotes', { repository });
  const mayChange = useCan()('tasks.run');
  const add = mayChange && (
    <DialogButton icon={Plus} title="Add a note" content={<NoteForm repository={repository} />}>
      Add note
    </DialogButton>
  );
  return (
    <Card title="Notes" description="Every task and review here gets these." actions={add} flush>
      <Loaded query={query}>
        {({ notes }) =>
          notes.length === 0 ? (
            <Empty icon={NotebookPen} title="No notes">
              Add one here, or comment /remember on an issue or a pull request.
            </Empty>
          ) : (
            <ul className="list">
              {notes.map((note) => (
                <li key={note.id} className="attention-row">
                  <div>
                    <p className="plain-text">{note.text}</p>
                    <p className="hint">
                      {note.state === 'proposed' && <Badge tone="warning">Proposed</Badge>} {note.author} ·{' '}
                      {note.url ? (
                        <a href={note.url} target="_blank" rel="noreferrer">
                          <Time at={note.createdAt} />
                        </a>
                      ) : (
                        <Time at={note.createdAt} />
                      )}
                      {note.paths.length > 0 && ` · for ${note.paths.join(', ')}`}
                    </p>
                  </div>
                  {mayChange && <NoteActions repository={repository} note={note} />}
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
    </Card>
  );
}
