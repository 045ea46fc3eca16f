import { useMutation } from '@tanstack/react-query';
import { useEffect } from 'react';
import { api } from '../../api';
import { Badge, Loaded, Table } from '../../ui';

/** Not a query, which would contact the servers again after every change on the page. */
export function Connectivity({ id }: { id: string }) {
  const { data, error, mutate } = useMutation({ mutationFn: () => api.checkExtensionProfile({ id }) });
  useEffect(() => mutate(), [mutate]);
  return (
    <div className="stack">
      <Loaded query={{ data, error, refetch: mutate }}>
        {({ servers }) => (
          <Table
            label="Connectivity"
            rows={servers}
            rowKey={({ name }) => name}
            empty={<p>The profile has no enabled HTTPS server.</p>}
            columns={[
              { header: 'Server', cell: ({ name }) => name },
              {
                header: 'Result',
                cell: ({ reachable }) => (
                  <Badge tone={reachable ? 'success' : 'danger'}>{reachable ? 'Reachable' : 'Not reachable'}</Badge>
                ),
              },
            ]}
          />
        )}
      </Loaded>
      <p className="hint">
        Nothing of a server's answer is shown. If one fails, check its URL and token, and whether it needs event
        streams. Stdio servers start only in a task.
      </p>
    </div>
  );
}
