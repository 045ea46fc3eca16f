import { History } from 'lucide-react';
import type { Subject } from '../../subject';
import { CommitPage } from './commit-page';
import { NewReplayPage } from './new-replay-page';
import { ReplayPage } from './replay-page';
import { ReplaysPage } from './replays-page';
import './replays.css';

export default {
  routes: [
    { path: '/replays', Component: ReplaysPage },
    { path: '/replays/new', Component: NewReplayPage, permission: 'tasks.run' },
    { path: '/replays/:id', Component: ReplayPage },
    { path: '/replays/:id/commits/:commit', Component: CommitPage },
  ],
  navigation: [{ label: 'Replays', to: '/replays', icon: History, group: 'Manage', order: 25 }],
} satisfies Subject;
