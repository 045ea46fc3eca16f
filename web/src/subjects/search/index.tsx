import { FileSearch } from 'lucide-react';
import type { Subject } from '../../subject';
import { FilePage } from './file-page';
import { SearchPage } from './search-page';

export default {
  routes: [
    { path: '/search', Component: SearchPage },
    { path: '/search/file', Component: FilePage },
  ],
  navigation: [{ label: 'Code search', to: '/search', icon: FileSearch, group: 'Work', order: 80 }],
} satisfies Subject;
