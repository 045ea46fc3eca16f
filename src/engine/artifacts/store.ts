import { ARTIFACT_LIMITS, type Artifact } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { stageBlob, type Vault } from '../../platform/secrets/index.js';

const DOMAIN = 'artifact';

export interface ArtifactFile {
  name: string;
  content: Buffer;
}

const rowsOf = (db: Database, taskId: string) =>
  db.selectFrom('artifacts').selectAll().where('task_id', '=', taskId).orderBy('id');

export async function listArtifacts(db: Database, taskId: string): Promise<Artifact[]> {
  const rows = await rowsOf(db, taskId).execute();
  return rows.map(({ id, name, source }) => ({ name, source, url: `/api/tasks/${taskId}/artifacts/${id}` }));
}

/** Files that a task's sandboxes left for people to look at. They are encrypted, and are no part of an export. */
export class Artifacts {
  constructor(private readonly parts: { db: Database; vault: Vault }) {}

  /**
   * Replaces an earlier one of that source and name. False when it would take the source past a limit. The owner is a
   * task, or a run on a base that many tasks share. `guarded` runs the write.
   */
  async put(
    taskId: string,
    source: Artifact['source'],
    { name, content }: ArtifactFile,
    guarded: (write: (trx: Database) => Promise<boolean>) => Promise<boolean>,
  ): Promise<boolean> {
    const { db, vault } = this.parts;
    if (content.length > ARTIFACT_LIMITS.fileBytes) return false;
    const blob = await stageBlob(db, content);
    return guarded(async (trx) => {
      const kept = await rowsOf(trx, taskId).where('source', '=', source).execute();
      const replaced = kept.find((row) => row.name === name);
      const others = kept.filter((row) => row !== replaced);
      const bytes = others.reduce((sum, row) => sum + row.bytes, content.length);
      if (others.length >= ARTIFACT_LIMITS.files || bytes > ARTIFACT_LIMITS.sourceBytes) return false;
      if (replaced) await this.remove(trx, replaced.id);
      const row = { task_id: taskId, source, name, bytes: content.length, created_at: Date.now() };
      const { id } = await trx.insertInto('artifacts').values(row).returning('id').executeTakeFirstOrThrow();
      await vault.put(trx, DOMAIN, String(id), blob);
      return true;
    });
  }

  async read(taskId: string, id: number): Promise<ArtifactFile | null> {
    const { db, vault } = this.parts;
    const rows = db.selectFrom('artifacts').select('name').where('task_id', '=', taskId);
    const row = await rows.where('id', '=', id).executeTakeFirst();
    const content = row && (await vault.get(db, DOMAIN, String(id)));
    return row && content ? { name: row.name, content } : null;
  }

  async readAll(taskId: string): Promise<(ArtifactFile & Pick<Artifact, 'source'>)[]> {
    const files = [];
    for (const { id, source } of await rowsOf(this.parts.db, taskId).execute()) {
      const file = await this.read(taskId, id);
      if (file) files.push({ ...file, source });
    }
    return files;
  }

  async clear(trx: Database, taskId: string, source: Artifact['source']): Promise<void> {
    for (const { id } of await rowsOf(trx, taskId).where('source', '=', source).execute()) await this.remove(trx, id);
  }

  async removeOlderThan(time: number): Promise<void> {
    const { db } = this.parts;
    for (const { id } of await db.selectFrom('artifacts').select('id').where('created_at', '<', time).execute()) {
      await inTransaction(db, (trx) => this.remove(trx, id));
    }
  }

  private async remove(trx: Database, id: number): Promise<void> {
    await trx.deleteFrom('artifacts').where('id', '=', id).execute();
    await this.parts.vault.delete(trx, DOMAIN, String(id));
  }
}
