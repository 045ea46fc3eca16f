import type { Member } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import { recordAudit } from './audit.js';
import { DAY_MS, find, issue, spend } from './credentials.js';
import { findMember, getMember } from './members.js';
import { sourcesOf } from './sources.js';

export const SESSION_LIFETIME_MS = 30 * DAY_MS;

export interface Session {
  member: Member;
  secret: string;
}

export async function startSession(
  trx: Database,
  memberId: string,
  how: Record<string, unknown>,
  sources: string[] = [],
): Promise<Session> {
  const member = await getMember(trx, memberId);
  const { secret } = await issue(trx, { kind: 'session', memberId, lifetimeMs: SESSION_LIFETIME_MS, sources });
  await trx.updateTable('instance_members').set({ signed_in_at: Date.now() }).where('id', '=', memberId).execute();
  await recordAudit(trx, { memberId, actor: member.name, action: 'signIn', details: how });
  return { member, secret };
}

export function createSessions(db: Database) {
  return {
    async holder(secret: string): Promise<{ member: Member; sources: string[] } | null> {
      const session = await find(db, 'session', secret);
      const member = session && (await findMember(db, session.member_id));
      return session && member ? { member, sources: await sourcesOf(db, session.id) } : null;
    },

    async end(secret: string): Promise<void> {
      await spend(db, ['session'], secret);
    },
  };
}
