import { Users } from 'lucide-react';
import type { Subject } from '../../subject';
import { AccessPage } from './access-page';
import { AccountPage } from './account-page';

const permission = 'instance.manage_members';

export default {
  routes: [
    { path: '/access/:tab?', Component: AccessPage, permission },
    { path: '/account', Component: AccountPage },
  ],
  navigation: [{ label: 'Access', to: '/access', icon: Users, group: 'Manage', order: 80, permission }],
} satisfies Subject;
