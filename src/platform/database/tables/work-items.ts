import { randomUUID } from 'node:crypto';
import { type Generated, type Kysely, sql } from 'kysely';
import type { WorkItemKind, WorkItemState } from '../../../contract/index.js';
import type { Migration } from '../columns.js';

export interface WorkItemsTables {
  work_items: {
    /** Orders items by age; `uid` is the id that users see. */
    id: Generated<number>;
    uid: string;
    kind: WorkItemKind;
    repository_id: string;
    /** Names it among those of its kind in the repository, as an issue's key does. */
    key: string;
    parent_id: string | null;
    title: string;
    state: WorkItemState;
    reason: string | null;
    /** When it was taken off the list of what needs attention. Any change of state puts it back. */
    dismissed_at: number | null;
    /** The one member who may decide on it, as on an automation's run. */
    owner_id: string | null;
    /** The item whose agent asked for this one. */
    origin_id: string | null;
    created_at: number;
    updated_at: number;
  };
}

const BATCH_SIZE = 500;

export const createWorkItemsTables: Migration = async ({ db, countedTable }) => {
  let items = countedTable('work_items').addColumn('parent_id', 'text').addColumn('reason', 'text');
  for (const name of ['uid', 'kind', 'repository_id', 'key', 'title', 'state']) {
    items = items.addColumn(name, 'text', (column) => column.notNull());
  }
  for (const name of ['created_at', 'updated_at'])
    items = items.addColumn(name, 'bigint', (column) => column.notNull());
  await items.execute();
  for (const statement of [
    'create unique index work_items_by_uid on work_items (uid)',
    'create unique index work_items_by_key on work_items (repository_id, kind, key)',
    'create index work_items_by_state on work_items (repository_id, kind, state)',
    'create index work_items_by_parent on work_items (parent_id)',
    "alter table tasks add column item_id text not null default ''",
    "alter table tasks add column item_kind text not null default ''",
  ]) {
    await sql.raw(statement).execute(db);
  }
  await new Adoption(db).run();
  await sql`create index tasks_by_item on tasks (item_id)`.execute(db);
};

/** The stored shapes as this migration finds them. */
interface StoredTask {
  id: number;
  correlation_id: string;
  repository_id: string;
  title: string;
  input: string;
  issue_key: string | null;
  target_pull_number: number | null;
  pull_number: number | null;
  state: string;
  outcome: string | null;
  created_at: number;
}
type Item = Omit<WorkItemsTables['work_items'], 'id' | 'dismissed_at' | 'owner_id' | 'origin_id'>;
type Origin = Pick<StoredTask, 'repository_id' | 'title' | 'created_at'>;

/** Gives each stored task the work item that it would have been made with. */
class Adoption {
  private readonly items = new Map<string, Item>();
  /** By correlation id: goals, plans and the runs of automations. */
  private readonly owners = new Map<string, Item>();
  private readonly live = new Set<Item>();

  constructor(private readonly db: Kysely<unknown>) {}

  async run(): Promise<void> {
    await this.adoptOwners();
    const columns = `id, correlation_id, repository_id, title, input, issue_key, target_pull_number, pull_number, state,
      outcome, created_at`;
    for (let after: number | undefined = 0; after !== undefined; ) {
      const tasks: StoredTask[] = await this.rows(
        `select ${columns} from tasks where id > ${after} order by id limit ${BATCH_SIZE}`,
      );
      for (const task of tasks) await this.adopt(task);
      after = tasks.at(-1)?.id;
    }
    await this.linkPlansAndRaces();

    const db = this.db as Kysely<WorkItemsTables>;
    const all = [...this.items.values()].sort((one, other) => one.created_at - other.created_at);
    for (let at = 0; at < all.length; at += BATCH_SIZE) {
      await db
        .insertInto('work_items')
        .values(all.slice(at, at + BATCH_SIZE))
        .execute();
    }
    for (const { uid } of this.live) {
      await sql`insert into scheduled_jobs (topic, key, due_at) values ('reconcile', ${uid}, 0)`.execute(db);
    }
  }

  private async rows<Row>(query: string): Promise<Row[]> {
    return (await sql.raw<Row>(query).execute(this.db)).rows;
  }

  private async adoptOwners(): Promise<void> {
    const first = (column: string) =>
      `(select ${column} from tasks where correlation_id = owner.correlation_id order by id limit 1) as ${column}`;
    const sources = {
      goal: `select correlation_id, repository_id, ${first('title')}, ${first('created_at')} from goals owner`,
      plan: 'select correlation_id, repository_id, title, created_at from plans',
      automation_run: `select correlation_id, ${first('repository_id')}, name as title, created_at, definition, state
        from automation_runs owner`,
    };
    type Owner = Origin & { correlation_id: string; definition?: string | null; state?: string };
    for (const [kind, query] of Object.entries(sources)) {
      for (const owner of await this.rows<Owner>(query)) {
        // A run that has not begun has no task yet.
        const repository_id = owner.definition ? JSON.parse(owner.definition).repositories[0] : owner.repository_id;
        if (!repository_id || !owner.title) continue;
        const item = this.ensure(kind as WorkItemKind, owner.correlation_id, { ...owner, repository_id });
        this.owners.set(owner.correlation_id, item);
        if (kind !== 'automation_run' || owner.definition) this.live.add(item);
      }
    }
  }

  private async adopt(task: StoredTask): Promise<void> {
    const item = this.itemOf(task);
    Object.assign(item, stateAfter(task), { updated_at: task.created_at });
    if (task.outcome === null) this.live.add(item);
    if (task.pull_number !== null && task.target_pull_number === null) {
      Object.assign(this.ensure('pull_request', String(task.pull_number), task, item), stateAfter(task));
    }
    await sql`update tasks set item_id = ${item.uid}, item_kind = ${item.kind} where id = ${task.id}`.execute(this.db);
  }

  private itemOf(task: StoredTask): Item {
    const { correlation_id, issue_key, target_pull_number } = task;
    const input = JSON.parse(task.input);
    if (input.work) return this.ensure('pull_request', String(target_pull_number ?? `branch ${input.branch}`), task);
    const owner = this.owners.get(correlation_id);
    if (owner) return owner;
    if (issue_key !== null) {
      const issue = this.ensure('issue', issue_key, task);
      return input.race ? this.ensure('race', input.race, task, issue) : issue;
    }
    if (input.importId) return this.ensure('import', input.importId, task);
    if (input.phase) return this.ensure('automation_run', correlation_id, task);
    return this.ensure('replacesWorkflow' in input ? 'checks_trial' : 'submission', correlation_id, task);
  }

  private async linkPlansAndRaces(): Promise<void> {
    const planned = await this.rows<{ correlation_id: string; repository_id: string; issue_key: string }>(
      'select correlation_id, repository_id, issue_key from plans join plan_issues on plan_id = plans.id',
    );
    for (const { correlation_id, repository_id, issue_key } of planned) {
      const issue = this.items.get(`${repository_id} issue ${issue_key}`);
      if (issue) issue.parent_id = this.owners.get(correlation_id)?.uid ?? null;
    }
    for (const item of this.items.values()) if (item.kind === 'race') this.live.add(item);
  }

  private ensure(kind: WorkItemKind, key: string, { repository_id, title, created_at }: Origin, parent?: Item): Item {
    const name = `${repository_id} ${kind} ${key}`;
    const times = { created_at, updated_at: created_at };
    const fresh = { kind, repository_id, key, title, state: 'done', reason: null, parent_id: null, ...times } as const;
    const item: Item = this.items.get(name) ?? { uid: randomUUID(), ...fresh };
    item.parent_id ??= parent?.uid ?? null;
    this.items.set(name, item);
    return item;
  }
}

function stateAfter({ outcome }: StoredTask): Pick<Item, 'state' | 'reason'> {
  if (outcome === null) return { state: 'working', reason: null };
  if (outcome === 'done' || outcome === 'answered') return { state: 'done', reason: null };
  return { state: outcome === 'cancelled' ? 'closed' : 'needs_person', reason: outcome };
}
