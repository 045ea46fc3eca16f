import { type Member, type PersonalToken, PullwrightError } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { type Credential, DAY_MS, find, isoTime, issue, unexpired } from './credentials.js';
import { findMember } from './members.js';
import { type Issuer, revokeDerived, sourcesOf } from './sources.js';

const USE_RECORDED_EVERY_MS = 60_000;

function toToken(row: Credential): PersonalToken {
  return {
    id: row.id,
    name: row.name,
    readOnly: JSON.parse(row.terms).readOnly,
    createdAt: isoTime(row.created_at),
    expiresAt: row.expires_at ? isoTime(row.expires_at) : null,
    lastUsedAt: row.last_used_at ? isoTime(row.last_used_at) : null,
  };
}

export function createTokens(db: Database) {
  return {
    async list(memberId: string): Promise<PersonalToken[]> {
      return (await unexpired(db, 'token').where('member_id', '=', memberId).execute()).map(toToken);
    },

    async create({ memberId, sources }: Issuer, wanted: { name: string; readOnly: boolean; expiresInDays?: number }) {
      const { name, readOnly, expiresInDays } = wanted;
      const lifetimeMs = expiresInDays && expiresInDays * DAY_MS;
      const issued = await issue(db, { kind: 'token', memberId, name, terms: { readOnly }, lifetimeMs, sources });
      return { ...toToken(issued), secret: issued.secret };
    },

    revoke: (memberId: string, id: string): Promise<void> =>
      inTransaction(db, async (trx) => {
        const own = trx.deleteFrom('credentials').where('kind', '=', 'token').where('member_id', '=', memberId);
        if (await own.where('id', '=', id).returning('id').executeTakeFirst()) return revokeDerived(trx, id);
        throw new PullwrightError('not_found', `You have no token ${id}; \`pullwright token list\` shows the ids.`);
      }),

    async holder(secret: string): Promise<{ member: Member; readOnly: boolean; sources: string[] } | null> {
      const token = await find(db, 'token', secret);
      const member = token && (await findMember(db, token.member_id));
      if (!token || !member) return null;
      if (Date.now() - (token.last_used_at ?? 0) > USE_RECORDED_EVERY_MS) {
        await db.updateTable('credentials').set({ last_used_at: Date.now() }).where('hash', '=', token.hash).execute();
      }
      return { member, readOnly: toToken(token).readOnly, sources: [token.id, ...(await sourcesOf(db, token.id))] };
    },
  };
}
