import { FileDiff } from 'lucide-react';
import { useState } from 'react';
import { useOperation } from '../../../api';
import type { TaskSummary } from '../../../contract';
import { isTerminal, type OutputOf } from '../../../contract';
import { Badge, Button, Card, Empty, Loaded, plural } from '../../../ui';
import { Patch } from './patch';
import './changes.css';

const FILES_PER_PAGE = 100;
/** The first files start open, unless they are long. */
const OPEN_FILES = 8;
const MAX_OPEN = 300;

type ChangedFile = OutputOf<'listTaskChanges'>['files'][number];

function LineCounts({ additions, deletions }: Pick<ChangedFile, 'additions' | 'deletions'>) {
  if (additions === null || deletions === null) return <Badge>Binary</Badge>;
  return (
    <span className="line-counts mono">
      <ins>+{additions.toLocaleString('en-US')}</ins> <del>−{deletions.toLocaleString('en-US')}</del>
    </span>
  );
}

function File({ id, whole, file, isEarly }: { id: string; whole: boolean; file: ChangedFile; isEarly: boolean }) {
  const [isOpen, setOpen] = useState(
    isEarly && file.additions !== null && file.additions + (file.deletions ?? 0) <= MAX_OPEN,
  );
  return (
    <li>
      <details className="disclosure" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
        <summary>
          <code className="disclosure-title">{file.path}</code>
          {file.status === 'added' && <Badge tone="success">Added</Badge>}
          {file.status === 'deleted' && <Badge tone="danger">Deleted</Badge>}
          <LineCounts {...file} />
        </summary>
        {isOpen && <Patch id={id} whole={whole} path={file.path} />}
      </details>
    </li>
  );
}

function Files({ id, whole }: { id: string; whole: boolean }) {
  const [offset, setOffset] = useState(0);
  const query = useOperation(
    'listTaskChanges',
    { id, whole, offset, limit: FILES_PER_PAGE },
    { live: false, keepPrevious: true },
  );
  return (
    <Loaded query={query}>
      {({ files, total }) => {
        const last = Math.min(offset + FILES_PER_PAGE, total.files);
        const pager = total.files > FILES_PER_PAGE && (
          <>
            <span className="hint">
              {offset + 1}–{last}
            </span>
            <Button disabled={offset === 0} onClick={() => setOffset(offset - FILES_PER_PAGE)}>
              Previous
            </Button>
            <Button disabled={last === total.files} onClick={() => setOffset(last)}>
              Next
            </Button>
          </>
        );
        return (
          <Card
            title={`${plural(total.files, 'file')} changed`}
            description={<LineCounts {...total} />}
            actions={pager}
            flush
          >
            <ul className="list">
              {files.map((file, index) => (
                <File
                  key={file.path}
                  id={id}
                  whole={whole}
                  file={file}
                  isEarly={total.files <= FILES_PER_PAGE && index < OPEN_FILES}
                />
              ))}
            </ul>
          </Card>
        );
      }}
    </Loaded>
  );
}

export function Changes({ task, whole }: { task: TaskSummary; whole: boolean }) {
  if (task.commit) return <Files key={task.id} id={task.id} whole={whole} />;
  return (
    <Card>
      <Empty icon={FileDiff} title={isTerminal(task.state) ? 'Nothing was published' : 'Nothing is published yet'}>
        {isTerminal(task.state)
          ? 'This task ended without a commit.'
          : 'The diff appears here once the change is pushed.'}
      </Empty>
    </Card>
  );
}
