import { KeyRound, Plus } from 'lucide-react';
import { api, useOperation } from '../../api';
import type { PersonalToken } from '../../contract';
import {
  ActionButton,
  Badge,
  Card,
  Checkbox,
  DialogButton,
  Empty,
  type FormValues,
  Loaded,
  Table,
  TextField,
  Time,
} from '../../ui';
import { ShownOnce } from './shown-once';

async function create(values: FormValues) {
  const request = {
    name: values.text('name'),
    readOnly: values.flag('readOnly'),
    expiresInDays: values.number('expiresInDays'),
  };
  return (await api.createToken(request)).secret;
}

const timeOrNever = (at: string | null) => (at ? <Time at={at} /> : 'Never');

const nameOf = ({ name, readOnly }: PersonalToken) => (
  <div className="row">
    <strong>{name}</strong>
    {readOnly && <Badge>Read-only</Badge>}
  </div>
);

const revoke = ({ id, name }: PersonalToken) => (
  <ActionButton
    aria-label={`Revoke ${name}`}
    action={() => api.revokeToken({ id })}
    confirm={{ title: `Revoke ${name}?`, body: 'Whatever uses it stops working at once.', label: 'Revoke token' }}
  >
    Revoke
  </ActionButton>
);

export function Tokens() {
  const query = useOperation('listTokens', {}, { live: false });
  const form = (
    <ShownOnce
      submitLabel="Create token"
      make={create}
      advice="Copy it now: it is not shown again. The CLI reads it from PROPR_API_TOKEN."
    >
      <TextField label="Name" name="name" required maxLength={100} placeholder="Laptop" />
      <TextField
        label="Expires after (days)"
        name="expiresInDays"
        type="number"
        min={1}
        max={3650}
        defaultValue={90}
        hint="Empty means never."
      />
      <Checkbox label="Read-only" name="readOnly" />
    </ShownOnce>
  );
  const add = (
    <DialogButton icon={Plus} title="New personal token" content={form}>
      New token
    </DialogButton>
  );
  return (
    <Card
      title="Personal tokens"
      description="For the CLI, the API and MCP, with your permissions."
      actions={add}
      flush
    >
      <Loaded query={query}>
        {({ tokens }) => (
          <Table
            label="Personal tokens"
            rows={tokens}
            rowKey={({ id }) => id}
            empty={<Empty icon={KeyRound} title="No tokens" />}
            columns={[
              { header: 'Name', cell: nameOf },
              { header: 'Last used', cell: ({ lastUsedAt }) => timeOrNever(lastUsedAt) },
              { header: 'Expires', cell: ({ expiresAt }) => timeOrNever(expiresAt) },
              { header: 'Actions', kind: 'actions', cell: revoke },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
