import { UserPlus } from 'lucide-react';
import { useParams } from 'react-router';
import { api } from '../../api';
import { DialogButton, Page, Tabs } from '../../ui';
import { Audit } from './audit';
import { Invitations } from './invitations';
import { MemberFields, readMember } from './member-fields';
import { Members } from './members';
import { ShownOnce } from './shown-once';

const tabs = [
  { to: '/access', label: 'Members' },
  { to: '/access/audit', label: 'Audit trail' },
];

export function AccessPage() {
  const { tab } = useParams();
  const invite = (
    <ShownOnce
      submitLabel="Create link"
      make={async (values) => (await api.createInvitation(readMember(values))).url}
      advice="Send them this link. It works once, and is not shown again."
    >
      <MemberFields />
    </ShownOnce>
  );
  return (
    <Page
      title="Access"
      description="Who can sign in, what they see, and what was changed."
      actions={
        <DialogButton variant="primary" icon={UserPlus} title="Invite someone" content={invite}>
          Invite
        </DialogButton>
      }
    >
      <Tabs label="Access" tabs={tabs} />
      {tab === 'audit' ? (
        <Audit />
      ) : (
        <>
          <Members />
          <Invitations />
        </>
      )}
    </Page>
  );
}
