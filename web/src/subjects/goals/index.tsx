import { Target } from 'lucide-react';
import type { Subject } from '../../subject';
import { GoalPage } from './goal-page';
import { GoalsPage, NewGoalPage } from './goals-page';

export default {
  routes: [
    { path: '/goals', Component: GoalsPage },
    { path: '/goals/new', Component: NewGoalPage, permission: 'tasks.run' },
    { path: '/goals/:id', Component: GoalPage },
  ],
  navigation: [{ label: 'Goals', to: '/goals', icon: Target, group: 'Work', order: 50 }],
} satisfies Subject;
