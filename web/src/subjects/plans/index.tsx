import { ListTree } from 'lucide-react';
import type { Subject } from '../../subject';
import { PlanPage } from './plan-page';
import { NewPlanPage, PlansPage } from './plans-page';

export default {
  routes: [
    { path: '/plans', Component: PlansPage },
    { path: '/plans/new', Component: NewPlanPage, permission: 'tasks.run' },
    { path: '/plans/:id', Component: PlanPage },
  ],
  navigation: [{ label: 'Plans', to: '/plans', icon: ListTree, group: 'Work', order: 40 }],
} satisfies Subject;
