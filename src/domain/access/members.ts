import { randomUUID } from 'node:crypto';
import type { Selectable } from 'kysely';
import { type Member, OWNER_ID, PullwrightError } from '../../contract/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import { isoTime } from './credentials.js';
import { revokeDerived } from './sources.js';

export type Grant = Pick<Member, 'name' | 'role' | 'repositoryIds'>;

async function toMember(db: Database, row: Selectable<Tables['instance_members']>): Promise<Member> {
  const assigned = await db.selectFrom('member_repositories').selectAll().where('member_id', '=', row.id).execute();
  const { forge, forge_user_id: id, forge_login: login } = row;
  return {
    id: row.id,
    name: row.name,
    role: row.role,
    account: forge && id !== null && login ? { forge, id, login } : null,
    repositoryIds: assigned.map(({ repository_id }) => repository_id),
    createdAt: isoTime(row.created_at),
  };
}

export async function findMember(db: Database, id: string): Promise<Member | null> {
  const row = await db.selectFrom('instance_members').selectAll().where('id', '=', id).executeTakeFirst();
  return row ? toMember(db, row) : null;
}

export async function getMember(db: Database, id: string): Promise<Member> {
  const member = await findMember(db, id);
  if (member) return member;
  throw new PullwrightError('not_found', `There is no member ${id}; \`pullwright member list\` shows them.`);
}

export async function addMember(trx: Database, { name, role, repositoryIds }: Grant): Promise<string> {
  const id = randomUUID();
  await trx.insertInto('instance_members').values({ id, name, role, created_at: Date.now() }).execute();
  await assign(trx, id, repositoryIds);
  return id;
}

async function assign(trx: Database, member_id: string, repositoryIds: string[]): Promise<void> {
  await trx.deleteFrom('member_repositories').where('member_id', '=', member_id).execute();
  const rows = [...new Set(repositoryIds)].map((repository_id) => ({ member_id, repository_id }));
  if (rows.length > 0) await trx.insertInto('member_repositories').values(rows).execute();
}

/** Since the owner stays, there is always an administrator, however many demotions race. */
function keepOwner(id: string): void {
  if (id !== OWNER_ID) return;
  throw new PullwrightError('conflict', 'The owner is the last administrator, and stays one; choose another member.');
}

/** A link that someone made as an administrator, or the session that it began, would otherwise keep them one. */
async function revokeIssued(trx: Database, id: string): Promise<void> {
  await trx.deleteFrom('credentials').where('issuer_id', '=', id).execute();
  await revokeDerived(trx, id);
}

export function createMembers(db: Database) {
  return {
    get: (id: string) => getMember(db, id),

    async list(): Promise<Member[]> {
      const rows = await db.selectFrom('instance_members').selectAll().orderBy('created_at').execute();
      return Promise.all(rows.map((row) => toMember(db, row)));
    },

    update: (id: string, { name, role, repositoryIds }: Partial<Grant>) =>
      inTransaction(db, async (trx) => {
        if (role === 'member') keepOwner(id);
        await trx.updateTable('instance_members').set({ id, name, role }).where('id', '=', id).execute();
        if (role === 'member') await revokeIssued(trx, id);
        if (repositoryIds) await assign(trx, id, repositoryIds);
        return getMember(trx, id);
      }),

    remove: (id: string) =>
      inTransaction(db, async (trx) => {
        keepOwner(id);
        await getMember(trx, id);
        await trx.deleteFrom('instance_members').where('id', '=', id).execute();
        const own = await trx.deleteFrom('credentials').where('member_id', '=', id).returning('id').execute();
        for (const credential of own) await revokeDerived(trx, credential.id);
        await revokeIssued(trx, id);
        await assign(trx, id, []);
      }),
  };
}
