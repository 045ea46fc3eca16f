import { Settings } from 'lucide-react';
import type { Subject } from '../../subject';
import { SettingsPage } from './settings-page';

const permission = 'instance.manage_settings';

export default {
  routes: [{ path: '/settings/:tab?', Component: SettingsPage, permission }],
  navigation: [{ label: 'Settings', to: '/settings', icon: Settings, group: 'Manage', order: 90, permission }],
} satisfies Subject;
