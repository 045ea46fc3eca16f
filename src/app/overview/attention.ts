import {
  type AttentionCounts,
  type AttentionEntry,
  type AttentionReason,
  runningStates,
  type WorkItem,
} from '../../contract/index.js';
import type { Caller } from '../../domain/access/index.js';
import { holdPath } from '../../engine/holds/index.js';
import type { WaitReason } from '../../engine/tasks/index.js';
import { isPiece, noSuchItem } from '../../engine/work-items/index.js';
import { orNone, readPage } from '../../platform/database/index.js';
import { blockedEntry, entryOfPiece, reasonOf } from './attention-entry.js';
import { hostsToAllow } from './denied-hosts.js';
import type { OverviewParts } from './piece.js';
import { visiblePiece } from './piece-view.js';

/** Waits that may last until somebody acts. */
const LONG_WAITS = ['usage_limit', 'daily_budget', 'disk', 'forge', 'connection', 'worker'] satisfies WaitReason[];

/** All that waits for a person. It is read from the present state each time, so nothing has to be taken off it. */
export class Attention {
  constructor(
    private readonly parts: OverviewParts,
    private readonly caller: Caller,
  ) {}

  /** Connections, blocked runs and lessons are few, and are all on the first page. */
  async read({ before, limit }: { before?: string; limit: number }) {
    const others = [...(await this.connections()), ...(await this.blockedRuns()), ...(await this.lessons())];
    const byReason: AttentionCounts['byReason'] = {};
    const count = (reason: AttentionReason, more: number) => {
      byReason[reason] = (byReason[reason] ?? 0) + more;
    };
    for (const { reason } of others) count(reason, 1);
    const groups = this.waitingItems().select(({ fn }) => ['state', 'reason', fn.countAll().as('items')]);
    for (const group of await groups.groupBy(['state', 'reason']).execute())
      count(reasonOf(group), Number(group.items));

    let newest = this.waitingItems().select('uid as id').orderBy('work_items.id', 'desc');
    if (before)
      newest = newest.where(
        'work_items.id',
        '<',
        this.parts.db.selectFrom('work_items').select('id').where('uid', '=', before),
      );
    const { rows, next } =
      limit > 0 ? await readPage(limit, (limit) => newest.limit(limit).execute()) : { rows: [], next: null };
    const entries = before ? [] : others;
    for (const { id } of rows)
      entries.push(await entryOfPiece(this.parts, this.caller, await visiblePiece(this.parts, this.caller, id)));
    return { total: Object.values(byReason).reduce((sum, each) => sum + each, 0), byReason, entries, next };
  }

  /** An entry that has changed since it was read stays. */
  async dismiss(id: string): Promise<void> {
    const { db, workItems } = this.parts;
    const dismissal = { dismissed_at: Date.now() };
    const [kind = '', ...rest] = id.split(':');
    if (kind === 'connection' || kind === 'lesson') {
      const isListed = [...(await this.connections()), ...(await this.lessons())].some((entry) => entry.id === id);
      if (!isListed) throw noSuchItem(id);
      if (kind === 'lesson')
        await db.updateTable('repository_notes').set(dismissal).where('id', '=', Number(rest[0])).execute();
      else await db.updateTable('holds').set(dismissal).where('connection', '=', rest.slice(1).join(':')).execute();
      return;
    }
    const { head } = await visiblePiece(this.parts, this.caller, kind);
    if (!this.mayDecide(head)) throw noSuchItem(id);
    await workItems.dismiss(head.id, rest[0] ? Number(rest[0]) : undefined);
  }

  /** Only an administrator can allow a host, so they see one that is blocked in another's automation too. */
  private mayDecide({ ownerId, state }: WorkItem): boolean {
    const { memberId, permissions } = this.caller;
    return (
      ownerId === null ||
      ownerId === memberId ||
      (state === 'working' && permissions.includes('instance.approve_hosts'))
    );
  }

  private visibleRepositories() {
    const { repositoryIds } = this.caller;
    const present = this.parts.db.selectFrom('repositories').select('id').where('removed', '=', 0);
    return repositoryIds ? present.where('id', 'in', orNone(repositoryIds)) : present;
  }

  private waitingItems() {
    return this.parts.db
      .selectFrom('work_items')
      .where('state', 'in', ['needs_person', 'waiting'])
      .where('dismissed_at', 'is', null)
      .where((row) => row.or([row('state', '=', 'needs_person'), row('reason', 'in', LONG_WAITS)]))
      .where(isPiece)
      .where('kind', '!=', 'replay')
      .where('repository_id', 'in', this.visibleRepositories())
      .where((row) => row.or([row('owner_id', 'is', null), row('owner_id', '=', this.caller.memberId)]));
  }

  /** Only an administrator can mend one. A member sees the work that it holds up. */
  private async connections(): Promise<AttentionEntry[]> {
    if (!this.caller.permissions.includes('instance.manage_settings')) return [];
    const holds = await this.parts.db
      .selectFrom('holds')
      .selectAll()
      .where('dismissed_at', 'is', null)
      .orderBy('since', 'desc')
      .execute();
    return [...new Map(holds.map((hold) => [hold.connection, hold])).values()].map(
      ({ key, connection, message, since }) => {
        const path = holdPath(key);
        return {
          ...{ id: `connection:${since}:${connection}`, reason: 'connection', detail: message, path },
          title: path === '/agents' ? "An agent's provider refuses it" : 'A forge cannot be used',
          ...{ repository: null, workItemId: null, task: null, since: new Date(since).toISOString() },
          action: { name: 'mend', label: 'Mend the connection', url: path },
        };
      },
    );
  }

  private async blockedRuns(): Promise<AttentionEntry[]> {
    const { parts, caller } = this;
    const denials = parts.db.selectFrom('task_events').select('id').where('type', '=', 'network.denied');
    const running = await parts.db
      .selectFrom('tasks')
      .select('uid')
      .where('state', 'in', runningStates)
      .where('item_kind', '!=', 'replay')
      .where('repository_id', 'in', this.visibleRepositories())
      .where(({ exists, ref }) => exists(denials.where('task_id', '=', ref('tasks.uid'))))
      .execute();
    const entries = new Map<string, AttentionEntry>();
    for (const { uid } of running) {
      const task = await parts.tasks.get(uid);
      const piece = await visiblePiece(parts, caller, task.workItemId);
      const hosts = this.mayDecide(piece.head) ? await hostsToAllow(parts, task, piece.head.dismissedAt ?? 0) : [];
      if (hosts.length > 0) entries.set(piece.head.id, blockedEntry(caller, piece, task, hosts));
    }
    return [...entries.values()];
  }

  private async lessons(): Promise<AttentionEntry[]> {
    const proposals = await this.parts.db
      .selectFrom('repository_notes')
      .innerJoin('repositories', 'repositories.id', 'repository_id')
      .select(['repository_notes.id', 'repository_id', 'name', 'text', 'created_at'])
      .where('state', '=', 'proposed')
      .where('dismissed_at', 'is', null)
      .where('repository_id', 'in', this.visibleRepositories())
      .execute();
    return proposals.map(({ id, repository_id, name, text, created_at }) => {
      const path = `/repositories/${repository_id}`;
      return {
        ...{ id: `lesson:${id}`, reason: 'lesson', title: 'An agent proposes a lesson', detail: text, path },
        ...{ repository: name, workItemId: null, task: null, since: new Date(created_at).toISOString() },
        action: { name: 'accept_note', label: 'Decide', url: path },
      };
    });
  }
}
