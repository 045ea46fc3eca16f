import type { Database } from '../../platform/database/index.js';
import type { Authority } from './types.js';

export function createAuthority(database: Database): Authority {
  async function isAdministrator(memberId: string, db = database) {
    const row = await db.selectFrom('instance_members').select('role').where('id', '=', memberId).executeTakeFirst();
    return row?.role === 'administrator';
  }

  return {
    isAdministrator,

    async holdAdministrator(trx, memberId) {
      const held = await trx
        .updateTable('instance_members')
        .set({ role: 'administrator' })
        .where('id', '=', memberId)
        .where('role', '=', 'administrator')
        .returning('id')
        .executeTakeFirst();
      return held !== undefined;
    },

    async mayUse(memberId, repositoryId, db = database) {
      const assigned = await db
        .selectFrom('member_repositories')
        .select('member_id')
        .where('member_id', '=', memberId)
        .where('repository_id', '=', repositoryId)
        .executeTakeFirst();
      return assigned !== undefined || isAdministrator(memberId, db);
    },
  };
}
