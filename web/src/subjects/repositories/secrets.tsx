import { KeyRound, Plus, Trash2 } from 'lucide-react';
import { api, useOperation } from '../../api';
import { ActionButton, Card, Checkbox, DialogButton, Empty, Form, Loaded, Table, TextArea, TextField } from '../../ui';

export function Secrets({ repository }: { repository: string }) {
  const query = useOperation('listRepositorySecrets', { repository }, { live: false });
  const form = (
    <Form
      submitLabel="Save secret"
      onSubmit={(values) =>
        api.setRepositorySecret({
          repository,
          name: values.text('name'),
          value: values.text('value'),
          forAgent: values.flag('forAgent'),
        })
      }
    >
      <TextField
        label="Name"
        name="name"
        required
        placeholder="NPM_TOKEN"
        hint="A secret of the same name is replaced."
      />
      <TextArea
        label="Value"
        name="value"
        className="mono"
        rows={2}
        required
        spellCheck={false}
        autoComplete="off"
        hint="It is not shown again."
      />
      <Checkbox label="The agent may read it too" name="forAgent" />
    </Form>
  );
  const add = (
    <DialogButton icon={Plus} title="Add a secret" content={form}>
      Add secret
    </DialogButton>
  );
  const remove = ({ name }: { name: string }) => (
    <ActionButton
      variant="quiet"
      icon={Trash2}
      aria-label={`Remove ${name}`}
      action={() => api.removeRepositorySecret({ repository, name })}
      confirm={{ title: `Remove ${name}?`, body: 'Its value cannot be brought back.', label: 'Remove secret' }}
    />
  );
  return (
    <Card title="Secrets" description="Environment variables for setup and checks." actions={add} flush>
      <Loaded query={query}>
        {({ secrets }) => (
          <Table
            label="Secrets"
            rows={secrets}
            rowKey={({ name }) => name}
            empty={<Empty icon={KeyRound} title="No secrets" />}
            columns={[
              { header: 'Name', cell: ({ name }) => <code>{name}</code> },
              {
                header: 'Given to',
                cell: ({ forAgent }) => (forAgent ? 'Setup, checks and the agent' : 'Setup and checks'),
              },
              { header: 'Actions', kind: 'actions', cell: (secret) => remove(secret) },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
