import { hash } from 'node:crypto';
import {
  type Automation,
  type AutomationDefinition,
  automationDefaults,
  PullwrightError,
  StaleRevision,
} from '../../contract/index.js';
import { inTransaction } from '../../platform/database/index.js';
import { checkUse, profileRequest } from './checks.js';
import { type AutomationRow, definitionOf, isoTime, ownAutomation, toRun } from './rows.js';
import type { Runs } from './runs.js';
import { checkSchedule, nextRunAt } from './schedule.js';
import { SLOT_TOPIC } from './slots.js';
import type { AutomationParts } from './types.js';

type Changes = Partial<AutomationDefinition>;

const revisionOfRow = ({ definition }: AutomationRow) => hash('sha256', definition).slice(0, 16);
const changedMeanwhile = () =>
  new StaleRevision('The automation was changed since you read it, so nothing was saved; read it again.');

/** Saved automations, each seen only by its owner. */
export class Definitions {
  constructor(
    private readonly parts: AutomationParts,
    private readonly runs: Runs,
  ) {}

  async list(ownerId: string, { before, limit }: { before?: number; limit: number }): Promise<Automation[]> {
    let query = this.parts.db.selectFrom('automations').selectAll().where('owner_id', '=', ownerId);
    if (before) query = query.where('id', '<', before);
    const rows = await query.orderBy('id', 'desc').limit(limit).execute();
    return Promise.all(rows.map((row) => this.view(row)));
  }

  async get(ownerId: string, id: number): Promise<Automation> {
    return this.view(await ownAutomation(this.parts.db, ownerId, id));
  }

  async create(ownerId: string, given: Changes & Omit<AutomationDefinition, keyof typeof automationDefaults>) {
    const definition = { ...automationDefaults, ...given };
    await this.check(ownerId, definition);
    const row = await this.parts.db
      .insertInto('automations')
      .values({ owner_id: ownerId, definition: JSON.stringify(definition), next_run_at: nextRunAt(definition) })
      .returningAll()
      .executeTakeFirstOrThrow();
    return this.view(row);
  }

  async update(ownerId: string, id: number, changes: Changes, revision?: string): Promise<Automation> {
    const { db } = this.parts;
    const saved = await ownAutomation(db, ownerId, id);
    if (revision !== undefined && revision !== revisionOfRow(saved)) throw changedMeanwhile();
    const before = definitionOf(saved);
    const after = { ...before, ...changes };
    // The opt-in was given for one profile's servers.
    if (after.extensionProfile?.profileId !== before.extensionProfile?.profileId) {
      after.allowExtensionWrites = changes.allowExtensionWrites ?? false;
    }
    // One that can no longer run must still be easy to pause.
    if (Object.keys(changes).join() !== 'enabled' || after.enabled) await this.check(ownerId, after);
    const rescheduled = after.schedule !== before.schedule || after.enabled !== before.enabled;
    const row = await db
      .updateTable('automations')
      .set({ definition: JSON.stringify(after), next_run_at: rescheduled ? nextRunAt(after) : undefined })
      .where((row) => row.and({ id, definition: saved.definition }))
      .returningAll()
      .executeTakeFirst();
    // The job reads the time of the next run itself.
    if (row && rescheduled) await this.parts.scheduler.schedule(db, SLOT_TOPIC, String(id));
    if (row) return this.view(row);
    throw changedMeanwhile();
  }

  remove(ownerId: string, id: number): Promise<void> {
    return inTransaction(this.parts.db, async (trx) => {
      await ownAutomation(trx, ownerId, id);
      await this.runs.removeAll(trx, id);
      await trx.deleteFrom('automations').where('id', '=', id).execute();
    });
  }

  private async check(ownerId: string, definition: AutomationDefinition): Promise<void> {
    if (definition.schedule !== null) checkSchedule(definition.schedule);
    if (definition.allowExtensionWrites && !definition.extensionProfile) {
      throw new PullwrightError(
        'invalid_input',
        'Write servers come from a profile; choose one, or do not allow them.',
      );
    }
    const { routing } = await checkUse(this.parts, ownerId, definition);
    const request = profileRequest(ownerId, definition, definition.autonomy === 'dry_run' ? 'report' : 'action');
    if (!request) return;
    for (const repositoryId of definition.repositories) {
      await this.parts.extensions.verify(request, { ...routing, repositoryId });
    }
  }

  private async view(row: AutomationRow): Promise<Automation> {
    const { db, repos } = this.parts;
    const definition = definitionOf(row);
    const repositories = await Promise.all(definition.repositories.map((id) => repos.get(id)));
    const runs = db.selectFrom('automation_runs').selectAll().where('automation_id', '=', row.id);
    const last = await runs.orderBy('id', 'desc').limit(1).executeTakeFirst();
    return {
      ...definition,
      id: row.id,
      revision: revisionOfRow(row),
      repositoryNames: repositories.map(({ name, watched }) => (watched ? name : `${name} (removed)`)),
      nextRunAt: isoTime(row.next_run_at),
      lastRun: last ? toRun(last) : null,
    };
  }
}
