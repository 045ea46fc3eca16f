import { ListPlus } from 'lucide-react';
import type { Subject } from '../../subject';
import { ImportPage } from './import-page';
import { NewImportPage } from './new-import-page';

export default {
  routes: [
    { path: '/import', Component: NewImportPage, permission: 'tasks.run' },
    { path: '/import/:id', Component: ImportPage },
  ],
  navigation: [{ label: 'Import', to: '/import', icon: ListPlus, group: 'Work', order: 70, permission: 'tasks.run' }],
} satisfies Subject;
