export { pauseAccount, pausedUntil } from './account-pauses.js';
export { addToDay } from './days.js';
export { type Ending, endedTask, type Facts, type TaskLease, type Wait } from './lease.js';
export { presenceLease, TaskLeases } from './leases.js';
export { Replacements, type SkipReason } from './lineage.js';
export { notifyInbox } from './notices.js';
export { endedPullSentence, pullOfWork, requireOpenPull } from './open-pull.js';
export { countActive, endedOutcomes, readDays, readTotals } from './overview.js';
export { ensureItem, type ItemAddress } from './owner.js';
export { continuingRetries, openedPull, pullSerialKey, tasksOfPull, unlinkedRetries } from './pull-history.js';
export { cancelTasksOf, isRemoved, repositoryRemoved } from './removed-repository.js';
export { createFirstTask, totalUsage, type WorkRequest } from './requests.js';
export { isUnderWay, NO_PROOF } from './row.js';
export { searchWindow } from './search-window.js';
export { hasRoomFor, spentToday, startOfNextDay } from './spend.js';
export { cancellationSentence, createTasks } from './task-store.js';
export type {
  NewTask,
  RetryOptions,
  Task,
  TaskFilter,
  TaskListener,
  TaskOverrides,
  Tasks,
  WaitReason,
} from './types.js';
export { deleteProgress, readProgress, workUntouchedSince, writeProgress } from './work.js';
export { TaskWriter } from './writer.js';
