import type { LucideIcon } from 'lucide-react';
import { type ComponentType, createContext, use } from 'react';
import { useCan } from './api';
import type { InputOf, Permission, TaskDetail } from './contract';
import type { FormValues } from './ui';

interface Part {
  /** Without it, the part is not shown. */
  permission?: Permission;
}

interface PageRoute extends Part {
  /** React Router's syntax: `/plans/:id`. */
  path: string;
  Component: ComponentType;
}

export interface NavigationEntry extends Part {
  label: string;
  to: string;
  icon: LucideIcon;
  group: 'Work' | 'Manage';
  /** Lowest first within the group. */
  order: number;
  /** Shown after the label, such as a count. */
  Badge?: ComponentType;
}

export const settingsTabs = {
  spending: 'Spending',
  sandbox: 'Sandbox & Network',
  tasks: 'Tasks & Storage',
  integrations: 'Integrations & MCP',
  health: 'Health',
};

interface SettingsSection extends Part {
  tab: keyof typeof settingsTabs;
  title: string;
  order: number;
  /** Drawn under the title. */
  Component: ComponentType;
}

interface NewTaskFields extends Part {
  name: string;
  /** Drawn inside the form, with the id of the chosen repository. */
  Component: ComponentType<{ repository: string }>;
  read(values: FormValues): Partial<InputOf<'submitTask'>>;
}

interface TaskPanel extends Part {
  name: string;
  /** Drawn beside a task's timeline; it returns null for a task that it has nothing to say about. */
  Component: ComponentType<{ task: TaskDetail }>;
}

/** The default export of `subjects/<subject>/index.tsx`. */
export interface Subject {
  routes?: PageRoute[];
  navigation?: NavigationEntry[];
  settings?: SettingsSection[];
  newTaskFields?: NewTaskFields[];
  taskPanels?: TaskPanel[];
}

export const SubjectsContext = createContext<Subject[]>([]);

/** One kind of part from every subject, as far as the user may see it. */
export function useParts<Kind extends Part>(pick: (subject: Subject) => Kind[] | undefined): Kind[] {
  const can = useCan();
  return use(SubjectsContext)
    .flatMap((subject) => pick(subject) ?? [])
    .filter(({ permission }) => !permission || can(permission));
}
