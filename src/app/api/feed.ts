import { type LiveEvents, taskSummarySchema } from '../../contract/index.js';
import { type Caller, canSee } from '../../domain/access/index.js';
import { toInboxItem } from '../../domain/inbox/index.js';
import { readFeed } from '../../platform/database/index.js';
import type { ApiParts } from './types.js';

const BATCH = 200;

/** How far a reader has come: the last timeline event, inbox item and log chunk that it was given or may not see. */
export interface Position {
  timeline: number;
  inbox: number;
  log: number;
}

export type LiveEvent = { [Name in keyof LiveEvents]: [Name, LiveEvents[Name]] }[keyof LiveEvents];

/** All from the database, so any process can serve any reader. `position` is up to date whenever an event is given. */
export class Feed {
  /** Whether the last round left something unread. */
  behind = false;
  private lastSummary = '';
  private lastItemChange: number | undefined;

  constructor(
    private readonly parts: ApiParts,
    readonly position: Position,
    private readonly followedTaskId: string | undefined,
    private lastAuditId: number,
  ) {}

  async *news(caller: Caller): AsyncGenerator<LiveEvent> {
    this.behind = false;
    yield* this.changes();
    yield* this.followed(caller);
    yield* this.timeline(caller);
    const items = await readFeed(this.parts.db, 'inbox', this.position.inbox, BATCH);
    this.behind ||= items.length === BATCH;
    for (const item of items.map(toInboxItem)) {
      this.position.inbox = item.id;
      if (canSee(caller, item.repositoryId ?? '')) yield ['inbox', item];
    }
  }

  /** It says nothing of what changed, so everyone may have it: a member's own access may be what did. */
  private async *changes(): AsyncGenerator<LiveEvent> {
    const newest = await this.parts.access.audit.newestId();
    if (newest !== this.lastAuditId) yield ['change', {}];
    this.lastAuditId = newest;
    // A work item settles a moment after its task has ended, and a merge on the forge has no task at all.
    const changed = await this.parts.workItems.lastChange();
    if (changed !== (this.lastItemChange ?? changed)) yield ['work', {}];
    this.lastItemChange = changed;
  }

  private async *timeline(caller: Caller): AsyncGenerator<LiveEvent> {
    const rows = await readFeed(this.parts.db, 'task_events', this.position.timeline, BATCH);
    this.behind ||= rows.length === BATCH;
    const visible = new Map<string, boolean>();
    for (const { id, task_id: taskId, at, type, data } of rows) {
      if (!visible.has(taskId)) {
        const task = await this.parts.tasks.get(taskId);
        visible.set(taskId, canSee(caller, task.repositoryId));
        if (visible.get(taskId)) yield ['task', taskSummarySchema.parse(task)];
      }
      this.position.timeline = id;
      if (visible.get(taskId))
        yield ['timeline', { taskId, at: new Date(at).toISOString(), type, data: JSON.parse(data) }];
    }
  }

  private async *followed(caller: Caller): AsyncGenerator<LiveEvent> {
    if (!this.followedTaskId) return;
    const task = taskSummarySchema.parse(await this.parts.tasks.get(this.followedTaskId));
    if (!canSee(caller, task.repositoryId)) return;
    const { entries, cursor, more } = await this.parts.logs.read(task.id, this.position.log);
    this.position.log = cursor;
    this.behind ||= more;
    if (entries.length > 0) yield ['log', { taskId: task.id, entries, cursor }];
    // Its cost grows without a word on the timeline.
    const summary = JSON.stringify(task);
    if (summary !== this.lastSummary) yield ['task', task];
    this.lastSummary = summary;
  }
}
