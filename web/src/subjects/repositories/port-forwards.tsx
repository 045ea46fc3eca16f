import { Cable, Plus, Trash2 } from 'lucide-react';
import { api } from '../../api';
import type { OutputOf, PortForward } from '../../contract';
import { ActionButton, Card, DialogButton, Empty, Form, type FormValues, Table, TextField } from '../../ui';

const readForward = (values: FormValues): PortForward => ({
  name: values.text('name').trim(),
  port: Number(values.text('port')),
  targetHost: values.text('targetHost').trim(),
  targetPort: Number(values.text('targetPort')),
});

export function PortForwards({
  repository: { id, portForwards, revision },
}: {
  repository: OutputOf<'getRepository'>;
}) {
  const save = (portForwards: PortForward[]) => api.updateRepository({ repository: id, portForwards, revision });
  const form = (
    <Form submitLabel="Save forward" onSubmit={(values) => save([...portForwards, readForward(values)])}>
      <div className="grid">
        <TextField label="Name" name="name" required placeholder="database" />
        <TextField label="Port in the sandbox" name="port" type="number" required min={1024} max={65535} />
        <TextField label="Target host" name="targetHost" required />
        <TextField label="Target port" name="targetPort" type="number" required min={1} max={65535} />
      </div>
    </Form>
  );
  const add = (
    <DialogButton icon={Plus} title="Forward a port" content={form}>
      Add forward
    </DialogButton>
  );
  const remove = (forward: PortForward) => (
    <ActionButton
      variant="quiet"
      icon={Trash2}
      aria-label={`Remove ${forward.name}`}
      action={() => save(portForwards.filter((other) => other !== forward))}
    />
  );
  return (
    <Card
      title="Port forwards"
      description="Let the sandbox reach a service, such as a test database."
      actions={add}
      flush
    >
      <Table
        label="Port forwards"
        rows={portForwards}
        rowKey={({ name }) => name}
        empty={<Empty icon={Cable} title="No port forwards" />}
        columns={[
          { header: 'Name', cell: ({ name }) => name },
          { header: 'In the sandbox', cell: ({ port }) => <code>127.0.0.1:{port}</code> },
          { header: 'Target', cell: ({ targetHost, targetPort }) => <code>{`${targetHost}:${targetPort}`}</code> },
          { header: 'Actions', kind: 'actions', cell: remove },
        ]}
      />
    </Card>
  );
}
