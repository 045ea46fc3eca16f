import { ScrollText } from 'lucide-react';
import { usePages } from '../../api';
import type { AuditEvent } from '../../contract';
import { Card, Empty, Loaded, LoadMore, sentenceCase, Table, Time } from '../../ui';

function Change({ event: { action, details }, names }: { event: AuditEvent; names: Map<string, string> }) {
  const text = (value: unknown): string => {
    if (Array.isArray(value)) return value.map(text).join(', ');
    return typeof value === 'string' ? (names.get(value) ?? value) : JSON.stringify(value);
  };
  const facts = Object.entries(details)
    .filter(([name, value]) => value !== null && name !== 'revision')
    .map(([name, value]) => `${name}: ${text(value)}`);
  return (
    <>
      <strong>{sentenceCase(action)}</strong>
      <p className="hint">{facts.join(' · ')}</p>
    </>
  );
}

export function Audit() {
  const query = usePages('listAuditEvents', {});
  const names = new Map(query.data?.pages.flatMap((page) => Object.entries(page.names)));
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
              { header: 'Change', cell: (event) => <Change event={event} names={names} /> },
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
