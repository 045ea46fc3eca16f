import { CalendarClock } from 'lucide-react';
import type { Subject } from '../../subject';
import { AutomationPage } from './automation-page';
import { AutomationsPage } from './automations-page';
import { EditAutomationPage, NewAutomationPage } from './edit-page';
import { RunPage } from './run-page';

export default {
  routes: [
    { path: '/automations', Component: AutomationsPage },
    { path: '/automations/new', Component: NewAutomationPage, permission: 'tasks.run' },
    { path: '/automations/runs/:id', Component: RunPage },
    { path: '/automations/:id', Component: AutomationPage },
    { path: '/automations/:id/edit', Component: EditAutomationPage, permission: 'tasks.run' },
  ],
  navigation: [{ label: 'Automations', to: '/automations', icon: CalendarClock, group: 'Work', order: 60 }],
} satisfies Subject;
