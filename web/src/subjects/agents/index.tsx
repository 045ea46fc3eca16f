import { Bot } from 'lucide-react';
import type { Subject } from '../../subject';
import { AgentsPage } from './agents-page';
import './agents.css';

const permission = 'instance.manage_agents';

export default {
  routes: [{ path: '/agents', Component: AgentsPage, permission }],
  navigation: [{ label: 'Agents', to: '/agents', icon: Bot, group: 'Manage', order: 20, permission }],
} satisfies Subject;
