import { LogOut } from 'lucide-react';
import { api, useSession } from '../../api';
import { forgeNames } from '../../forge-names';
import { ActionButton, Card, CopyText, Facts, Page } from '../../ui';
import { roleNames } from './member-fields';
import { signInOf } from './members';
import { Tokens } from './tokens';

async function signOut() {
  await api.signOut({});
  sessionStorage.clear();
  // A new page holds nothing of this member's.
  location.assign('/sign-in');
}

export function AccountPage() {
  const { member, signInMethods } = useSession();
  const links = (member.account ? [] : signInMethods).map(({ forge, url }) => (
    <a key={forge} className="button secondary" href={`${url}?next=/account`}>
      Link {forgeNames[forge]} account
    </a>
  ));
  return (
    <Page
      title="Your account"
      narrow
      actions={
        <ActionButton icon={LogOut} action={signOut}>
          Sign out
        </ActionButton>
      }
    >
      <Card title="Profile" actions={links}>
        <Facts facts={{ Name: member.name, Role: roleNames[member.role], 'Sign-in': signInOf(member) }} />
      </Card>
      <Tokens />
      <Card title="MCP server" description="Give an assistant this address, with a personal token as its bearer token.">
        <CopyText>{`${location.origin}/api/mcp`}</CopyText>
      </Card>
    </Page>
  );
}
