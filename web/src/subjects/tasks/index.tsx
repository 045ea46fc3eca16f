import { ListChecks } from 'lucide-react';
import type { Subject } from '../../subject';
import { NewTaskPage } from './new-task-page';
import { TaskPage, WorkPage } from './task-page';
import { TasksPage } from './tasks-page';
import './tasks.css';

export default {
  routes: [
    { path: '/tasks', Component: TasksPage },
    { path: '/tasks/new', Component: NewTaskPage, permission: 'tasks.run' },
    { path: '/tasks/:id/:tab?', Component: TaskPage },
    { path: '/work/:id/:tab?', Component: WorkPage },
  ],
  navigation: [{ label: 'Tasks', to: '/tasks', icon: ListChecks, group: 'Work', order: 30 }],
} satisfies Subject;
