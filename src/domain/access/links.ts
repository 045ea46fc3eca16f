import { type Invitation, OWNER_ID, PullwrightError } from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { type Credential, DAY_MS, find, isoTime, issue, spend, unexpired } from './credentials.js';
import { addMember, type Grant, getMember } from './members.js';
import { type Session, startSession } from './sessions.js';
import { type Issuer, sourcesOf } from './sources.js';

const LINK_LIFETIME_MS = 60 * 60_000;
const INVITATION_LIFETIME_MS = 7 * DAY_MS;

/** A browser sends the fragment to no server, so no log has it and no link preview spends it. */
const linkTo = (origin: string, secret: string) => `${origin}/sign-in#${secret}`;

const spentLink = () =>
  new PullwrightError(
    'unauthenticated',
    "This link has been used or has expired; ask an administrator for another, or run `pullwright sign-in` on the service's machine.",
  );

const grantOf = (row: Credential): Grant => JSON.parse(row.terms);

function toInvitation(row: Credential): Invitation {
  return { ...grantOf(row), id: row.id, createdAt: isoTime(row.created_at), expiresAt: isoTime(row.expires_at ?? 0) };
}

/** The issuer may use a link themselves, so its session lasts only while they could make another. The owner always can. */
async function sourcesOfLink(trx: Database, { id, issuer_id, member_id }: Credential): Promise<string[]> {
  const issuers = issuer_id && issuer_id !== member_id && issuer_id !== OWNER_ID ? [issuer_id] : [];
  return [...issuers, ...(await sourcesOf(trx, id))];
}

/** One-time links: an invitation makes a new member, and a sign-in link is for one who exists. */
export function createLinks(db: Database) {
  async function signInLink({ memberId: issuerId, sources }: Issuer, memberId: string, origin: string) {
    await getMember(db, memberId);
    if (memberId === OWNER_ID && issuerId !== OWNER_ID) {
      const remedy = "run `pullwright sign-in` on the service's machine";
      throw new PullwrightError('forbidden', `Only the owner can make the owner's link; ${remedy}.`);
    }
    const link = await issue(db, { kind: 'link', memberId, issuerId, lifetimeMs: LINK_LIFETIME_MS, sources });
    return { url: linkTo(origin, link.secret), expiresAt: isoTime(link.expires_at ?? 0) };
  }

  return {
    signInLink,

    /** Null once the owner has signed in, so that later starts leave no way in lying in a log. */
    async firstLink(origin: string): Promise<string | null> {
      const owner = db.selectFrom('instance_members').select('signed_in_at').where('id', '=', OWNER_ID);
      if ((await owner.executeTakeFirst())?.signed_in_at) return null;
      return (await signInLink({ memberId: OWNER_ID }, OWNER_ID, origin)).url;
    },

    async invite({ memberId: issuerId, sources }: Issuer, terms: Grant, origin: string) {
      const lifetimeMs = INVITATION_LIFETIME_MS;
      const issued = await issue(db, { kind: 'invitation', memberId: issuerId, issuerId, terms, lifetimeMs, sources });
      return { ...toInvitation(issued), url: linkTo(origin, issued.secret) };
    },

    invitations: async () => (await unexpired(db, 'invitation').execute()).map(toInvitation),

    async revokeInvitation(id: string): Promise<void> {
      const invitation = db.deleteFrom('credentials').where('kind', '=', 'invitation').where('id', '=', id);
      if (await invitation.returning('id').executeTakeFirst()) return;
      throw new PullwrightError(
        'not_found',
        `There is no invitation ${id}; it may have been used, so list the members.`,
      );
    },

    /** Whom it would sign in. It is not used up. */
    async describe(secret: string): Promise<{ name: string; isInvitation: boolean }> {
      const link = (await find(db, 'link', secret)) ?? (await find(db, 'invitation', secret));
      if (!link) throw spentLink();
      const isInvitation = link.kind === 'invitation';
      return { name: (isInvitation ? grantOf(link) : await getMember(db, link.member_id)).name, isInvitation };
    },

    redeem: (secret: string): Promise<Session> =>
      inTransaction(db, async (trx) => {
        const link = await spend(trx, ['link', 'invitation'], secret);
        if (!link) throw spentLink();
        const how = { with: link.kind, from: link.issuer_id };
        if (link.kind === 'invitation') return startSession(trx, await addMember(trx, grantOf(link)), how);
        return startSession(trx, link.member_id, how, await sourcesOfLink(trx, link));
      }),
  };
}
