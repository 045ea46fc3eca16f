import type { Subject } from '../../subject';
import { Forges } from './forges';
import { SetupPage } from './setup-page';
import './setup.css';

export default {
  routes: [{ path: '/setup', Component: SetupPage, permission: 'instance.manage_settings' }],
  settings: [{ tab: 'integrations', title: 'Forges', order: 10, Component: Forges }],
} satisfies Subject;
