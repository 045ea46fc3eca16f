import { RefreshCw } from 'lucide-react';
import { api, useCan } from '../../api';
import type { RepositoryIndex } from '../../contract';
import { ActionButton, Badge, plural, Table, Time, type Tone } from '../../ui';

const statuses: Record<RepositoryIndex['status'], [Tone, string]> = {
  not_indexed: ['neutral', 'Not indexed'],
  queued: ['neutral', 'Queued'],
  indexing: ['active', 'Indexing'],
  indexed: ['success', 'Indexed'],
  failed: ['danger', 'Failed'],
};

function UpdateButton({ index: { repository, repositoryId } }: { index: RepositoryIndex }) {
  if (!useCan()('tasks.run')) return null;
  return (
    <ActionButton
      icon={RefreshCw}
      aria-label={`Update the index of ${repository}`}
      action={() => api.indexRepository({ repository: repositoryId })}
      done="The update is queued."
    >
      Update
    </ActionButton>
  );
}

export function IndexTable({ indexes }: { indexes: RepositoryIndex[] }) {
  return (
    <Table
      label="Indexes"
      rows={indexes}
      rowKey={({ repositoryId }) => repositoryId}
      columns={[
        {
          header: 'Repository',
          cell: ({ repository, error }) => (
            <div>
              {repository}
              {error && <p className="hint">{error}</p>}
            </div>
          ),
        },
        { header: 'Status', cell: ({ status }) => <Badge tone={statuses[status][0]}>{statuses[status][1]}</Badge> },
        {
          header: 'Commit',
          cell: ({ branch, commit }) => commit && <span className="mono">{`${branch}@${commit.slice(0, 7)}`}</span>,
        },
        { header: 'Contents', cell: ({ files, skipped }) => `${plural(files, 'file')}, ${skipped} skipped` },
        { header: 'Updated', cell: ({ indexedAt }) => indexedAt && <Time at={indexedAt} /> },
        { header: 'Actions', kind: 'actions', cell: (index) => <UpdateButton index={index} /> },
      ]}
    />
  );
}
