import { ScrollText } from 'lucide-react';
import { usePages } from '../../api';
import type { AuditEvent } from '../../contract';
import { Card, Empty, Loaded, LoadMore, sentenceCase, Table, Time } from '../../ui';

function Change({ event: { action, details } }: { event: AuditEvent }) {
  const facts = Object.entries(details)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`);
  return (
    <>
      <strong>{sentenceCase(action)}</strong>
      <p className="hint">{facts.join(' · ')}</p>
    </>
  );
}

export function Audit() {
  const query = usePages('listAuditEvents', {});
  return (
    <Card flush>
      <Loaded query={query}>
        {({ pages }) => (
          <Table
            label="Audit trail"
            rows={pages.flatMap((page) => page.events)}
            rowKey={({ id }) => id}
            empty={<Empty icon={ScrollText} title="Nothing has been changed yet" />}
            columns={[
              { header: 'Change', cell: (event) => <Change event={event} /> },
              { header: 'By', cell: ({ actor }) => actor },
              { header: 'When', kind: 'number', cell: ({ at }) => <Time at={at} /> },
            ]}
          />
        )}
      </Loaded>
      <LoadMore query={query} />
    </Card>
  );
}
