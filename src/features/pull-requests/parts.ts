import type { Inbox } from '../../domain/inbox/index.js';
import type { TaskUrl } from '../../engine/reports/index.js';
import type { PullIntakeParts } from './intake/watched.js';

export interface PullJobParts extends PullIntakeParts {
  inbox: Inbox;
  taskUrl: TaskUrl;
}
