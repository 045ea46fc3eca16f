import { randomUUID } from 'node:crypto';
import { PullwrightError, type SkillBundle } from '../../../contract/index.js';
import { type Database, inTransaction } from '../../../platform/database/index.js';
import { notAdministrator } from '../authority.js';
import { readRevisions } from '../revisions.js';
import type { ExtensionsParts } from '../types.js';
import { contentDigest, type SkillFile } from './files.js';
import { readManifest } from './manifest.js';

const BUNDLES = 'extension_skill_bundles';

type Reference = Pick<SkillBundle, 'id' | 'digest'>;

export interface LoadedSkill extends SkillBundle {
  contents: SkillFile[];
  /** Its folder among the run's skills. */
  folder: string;
}

export function storeBundle(
  { db, access }: ExtensionsParts,
  actorId: string,
  files: SkillFile[],
  source: SkillBundle['source'],
): Promise<SkillBundle> {
  const now = new Date();
  const bundle: SkillBundle = {
    id: randomUUID(),
    digest: contentDigest(files),
    ...readManifest(files),
    source,
    files: files.length,
    bytes: files.reduce((sum, { content }) => sum + content.length, 0),
    actorId,
    createdAt: now.toISOString(),
  };
  const contents = JSON.stringify(files.map((file) => ({ ...file, content: file.content.toString('base64') })));
  return inTransaction(db, async (trx) => {
    if (!(await access.holdAdministrator(trx, actorId))) throw notAdministrator();
    const same = (await listBundles(trx)).find(({ digest }) => digest === bundle.digest);
    if (same) {
      // This also mends stored files that no longer match their digest.
      await trx.updateTable(BUNDLES).set({ contents }).where('id', '=', same.id).execute();
      return same;
    }
    const row = { id: bundle.id, summary: JSON.stringify(bundle), contents, created_at: now.getTime() };
    await trx.insertInto(BUNDLES).values(row).execute();
    return bundle;
  });
}

export function removeBundle({ db, access }: ExtensionsParts, actorId: string, id: string): Promise<void> {
  return inTransaction(db, async (trx) => {
    if (!(await access.holdAdministrator(trx, actorId))) throw notAdministrator();
    const user = (await readRevisions(trx, { current: true })).find(({ skills }) =>
      skills.some((skill) => skill.id === id),
    );
    if (user)
      throw new PullwrightError('conflict', `The profile ${user.name} has this skill; take it out there first.`);
    if (await trx.deleteFrom(BUNDLES).where('id', '=', id).returning('id').executeTakeFirst()) return;
    throw new PullwrightError('not_found', `There is no skill ${id}; \`pullwright skill list\` shows the ids.`);
  });
}

export async function listBundles(db: Database): Promise<SkillBundle[]> {
  const rows = await db.selectFrom(BUNDLES).select('summary').orderBy('created_at', 'desc').execute();
  return rows.map(({ summary }) => JSON.parse(summary));
}

/** Throws unless each is stored with that digest. */
export async function readBundles(db: Database, references: Reference[]): Promise<SkillBundle[]> {
  const bundles: SkillBundle[] = [];
  for (const { id, digest } of references) {
    const row = await db.selectFrom(BUNDLES).select('summary').where('id', '=', id).executeTakeFirst();
    const bundle: SkillBundle | undefined = row && JSON.parse(row.summary);
    if (bundle?.digest !== digest) {
      const remedy = '`pullwright skill list --json` shows the ids and digests';
      throw new PullwrightError('invalid_input', `There is no skill ${id} with that digest; ${remedy}.`);
    }
    if (!bundles.some((earlier) => earlier.id === id)) bundles.push(bundle);
  }
  return bundles;
}

export async function loadBundles(db: Database, references: Reference[]): Promise<LoadedSkill[]> {
  const loaded: LoadedSkill[] = [];
  for (const bundle of await readBundles(db, references)) {
    const row = await db.selectFrom(BUNDLES).select('contents').where('id', '=', bundle.id).executeTakeFirstOrThrow();
    const stored: (Omit<SkillFile, 'content'> & { content: string })[] = JSON.parse(row.contents);
    const contents = stored.map((file) => ({ ...file, content: Buffer.from(file.content, 'base64') }));
    if (contentDigest(contents) !== bundle.digest) {
      throw new PullwrightError(
        'conflict',
        `The stored skill ${bundle.name} does not match its digest; import it again.`,
      );
    }
    const name =
      bundle.name
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-|-$/g, '') || 'skill';
    const taken = loaded.some(({ folder }) => folder === name);
    loaded.push({ ...bundle, contents, folder: taken ? `${name}-${bundle.id}` : name });
  }
  return loaded;
}
