import { api, useOperation } from '../../api';
import type { Invitation } from '../../contract';
import { ActionButton, Card, Table, Time } from '../../ui';
import { roleNames } from './member-fields';

const withdraw = ({ id, name }: Invitation) => (
  <ActionButton aria-label={`Withdraw the invitation of ${name}`} action={() => api.revokeInvitation({ id })}>
    Withdraw
  </ActionButton>
);

export function Invitations() {
  const invitations = useOperation('listInvitations', {}, { live: false }).data?.invitations ?? [];
  if (invitations.length === 0) return null;
  return (
    <Card title="Open invitations" flush>
      <Table
        label="Invitations"
        rows={invitations}
        rowKey={({ id }) => id}
        columns={[
          { header: 'Name', cell: ({ name }) => <strong>{name}</strong> },
          { header: 'Role', cell: ({ role }) => roleNames[role] },
          { header: 'Expires', cell: ({ expiresAt }) => <Time at={expiresAt} /> },
          { header: 'Actions', kind: 'actions', cell: withdraw },
        ]}
      />
    </Card>
  );
}
