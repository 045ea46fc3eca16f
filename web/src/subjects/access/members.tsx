import { Link2, Pencil, Trash2 } from 'lucide-react';
import { api, useOperation } from '../../api';
import { type Member, OWNER_ID } from '../../contract';
import { forgeNames } from '../../forge-names';
import { ActionButton, Badge, Card, DialogButton, Form, Loaded, Table, Time } from '../../ui';
import { MemberFields, readMember, roleNames } from './member-fields';
import { ShownOnce } from './shown-once';

export const signInOf = ({ account }: Member) =>
  account ? `${account.login} on ${forgeNames[account.forge]}` : 'One-time links';

function Actions({ member }: { member: Member & { revision: string } }) {
  const { id, name } = member;
  const edit = (
    <Form
      submitLabel="Save member"
      revision={member.revision}
      onSubmit={(values, revision) => api.updateMember({ id, revision, ...readMember(values) })}
    >
      <MemberFields member={member} />
    </Form>
  );
  const link = (
    <ShownOnce
      submitLabel="Create link"
      make={async () => (await api.createSignInLink({ id })).url}
      advice="It works once, and is not shown again."
    >
      <p>Whoever opens this link is signed in as {name}.</p>
    </ShownOnce>
  );
  return (
    <>
      <DialogButton
        variant="quiet"
        icon={Link2}
        aria-label={`Sign-in link for ${name}`}
        title={`Sign-in link for ${name}`}
        content={link}
      />
      <DialogButton variant="quiet" icon={Pencil} aria-label={`Edit ${name}`} title={`Edit ${name}`} content={edit} />
      <ActionButton
        variant="quiet"
        icon={Trash2}
        aria-label={`Remove ${name}`}
        action={() => api.removeMember({ id })}
        confirm={{
          title: `Remove ${name}?`,
          body: 'Their sessions and tokens stop working at once.',
          label: 'Remove member',
        }}
      />
    </>
  );
}

export function Members() {
  const query = useOperation('listMembers', {}, { live: false });
  return (
    <Card flush>
      <Loaded query={query}>
        {({ members }) => (
          <Table
            label="Members"
            rows={members}
            rowKey={({ id }) => id}
            columns={[
              { header: 'Name', cell: ({ name }) => <strong>{name}</strong> },
              {
                header: 'Role',
                cell: ({ role }) => <Badge tone={role === 'member' ? 'neutral' : 'active'}>{roleNames[role]}</Badge>,
              },
              {
                header: 'Repositories',
                cell: ({ role, repositoryIds }) => (role === 'member' ? repositoryIds.length : 'All'),
              },
              { header: 'Signs in with', cell: signInOf },
              { header: 'Joined', cell: ({ createdAt }) => <Time at={createdAt} /> },
              {
                header: 'Actions',
                kind: 'actions',
                cell: (member) => member.id !== OWNER_ID && <Actions member={member} />,
              },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
