import { FolderGit2 } from 'lucide-react';
import type { Subject } from '../../subject';
import { RepositoriesPage } from './repositories-page';
import { RepositoryPage } from './repository-page';

export default {
  routes: [
    { path: '/repositories', Component: RepositoriesPage },
    { path: '/repositories/:id', Component: RepositoryPage },
  ],
  navigation: [{ label: 'Repositories', to: '/repositories', icon: FolderGit2, group: 'Manage', order: 10 }],
} satisfies Subject;
