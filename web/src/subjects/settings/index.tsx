import { Settings } from 'lucide-react';
import type { Subject } from '../../subject';
import { groups } from './groups';
import { Health } from './health';
import { InboxWebhook } from './inbox-webhook';
import { SettingsForm } from './settings-form';
import { SettingsPage } from './settings-page';
import './settings.css';

const permission = 'instance.manage_settings';

export default {
  routes: [{ path: '/settings/:tab?', Component: SettingsPage, permission }],
  navigation: [{ label: 'Settings', to: '/settings', icon: Settings, group: 'Manage', order: 90, permission }],
  settings: [
    ...groups.map((group, index) => ({ ...group, order: index * 10, Component: SettingsForm.bind(null, { group }) })),
    { tab: 'integrations', title: 'Inbox webhook', order: 20, Component: InboxWebhook },
    { tab: 'health', title: 'This machine', order: 10, Component: Health },
  ],
} satisfies Subject;
