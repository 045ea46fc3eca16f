import { type HostedForge, PullwrightError } from '../../contract/index.js';
import { variable } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { addMember, findMember } from './members.js';
import { type Session, startSession } from './sessions.js';

export const bootstrapVariables = {
  PROPR_ADMIN_USERS: variable.list(
    'Logins that become administrators at their first sign-in; each works once. With sign-in through several forges, write `github:NAME`, `gitea:NAME` or `gitlab:NAME`.',
  ),
};

export interface ForgeAccount {
  forge: HostedForge;
  url: string;
  id: number;
  login: string;
}

export interface Admission {
  /** Whoever is signed in already. An account that nobody has becomes theirs, if they have none. */
  memberId?: string;
  bootstrapNames: string[];
  /** With two forges, a bare login could be a stranger's on the other. */
  onlyForge: boolean;
}

/** Throws `forbidden` for an account that is no member's. */
export function signInAs(db: Database, account: ForgeAccount, admission: Admission): Promise<Session> {
  return inTransaction(db, async (trx) => {
    const known = await trx
      .selectFrom('instance_members')
      .select('id')
      .where('forge_url', '=', account.url)
      .where('forge_user_id', '=', account.id)
      .executeTakeFirst();
    // Spent even by someone who is a member already: it must not bring them back after a removal.
    const isNamed = await spendBootstrapName(trx, account, admission);
    const memberId =
      known?.id ??
      (await withoutAccount(trx, admission.memberId)) ??
      (isNamed && (await addMember(trx, { name: account.login, role: 'administrator', repositoryIds: [] })));
    if (!memberId) throw new PullwrightError('forbidden', `${account.login} is not a member; ask for an invitation.`);
    const { forge, url: forge_url, id: forge_user_id, login: forge_login } = account;
    const columns = { forge, forge_url, forge_user_id, forge_login };
    await trx.updateTable('instance_members').set(columns).where('id', '=', memberId).execute();
    return startSession(trx, memberId, { with: forge, login: account.login });
  });
}

async function withoutAccount(trx: Database, memberId: string | undefined): Promise<string | undefined> {
  const member = memberId ? await findMember(trx, memberId) : null;
  return member && !member.account ? member.id : undefined;
}

async function spendBootstrapName(trx: Database, { forge, login }: ForgeAccount, admission: Admission) {
  const name = `${forge}:${login.toLowerCase()}`;
  const spellings = admission.onlyForge ? [name, login.toLowerCase()] : [name];
  const listed = admission.bootstrapNames.map((entry) => entry.toLowerCase().replace('@', ''));
  if (!listed.some((entry) => spellings.includes(entry))) return false;
  const spent = await trx
    .insertInto('used_bootstrap_names')
    .values({ name })
    .onConflict((conflict) => conflict.column('name').doNothing())
    .returning('name')
    .executeTakeFirst();
  return spent !== undefined;
}
