export { createTrackers, type TrackerRegistry, type Trackers, trackerVariables } from './trackers.js';
export type {
  AssignEvent,
  Attachment,
  Comment,
  Discussions,
  Id,
  Issue,
  LabelEvent,
  Members,
  Tracker,
  User,
} from './types.js';
