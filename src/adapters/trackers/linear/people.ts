import { PullwrightError } from '../../../contract/index.js';
import type { Id } from '../types.js';
import { type LinearApi, nullIfAbsent, type Page } from './api.js';
import { sameName } from './wire.js';

/** Stands for everyone in the workspace but guests and apps. */
const MEMBERS = 'members';

const ACCOUNT = 'query Account($id: String!) { user(id: $id) { email active guest app } }';
const BY_EMAIL = 'query Accounts($filter: UserFilter) { users(filter: $filter, first: 1) { nodes { id } } }';

/** By email address, since anyone can change the name that they are shown by. */
export async function isAllowed(api: LinearApi, allowed: string[], id: Id): Promise<boolean> {
  type Data = { user: { email: string; active: boolean; guest: boolean; app: boolean } | null };
  const user = (await api.request<Data>(ACCOUNT, { id: String(id) }).catch(nullIfAbsent))?.user;
  if (!user?.active) return false;
  return allowed.some((entry) => (entry === MEMBERS ? !user.guest && !user.app : sameName(entry, user.email)));
}

/** A misspelt address is an error: taken as it is, that person's labels would be ignored without a word. */
export async function checkAllowed(api: LinearApi, typed: string[]): Promise<string[]> {
  const allowed = [...new Set(typed.map((entry) => entry.trim().toLowerCase()))];
  for (const email of allowed.filter((entry) => entry !== MEMBERS)) {
    const filter = { email: { eqIgnoreCase: email } };
    if ((await api.request<{ users: Page<unknown> }>(BY_EMAIL, { filter })).users.nodes.length > 0) continue;
    const remedy = `give the email address of their Linear account, or "${MEMBERS}" for everyone but guests and apps`;
    throw new PullwrightError('invalid_input', `Nobody in the Linear workspace is "${email}"; ${remedy}.`);
  }
  return allowed;
}
