import { createHash, timingSafeEqual } from 'node:crypto';
import { parse } from 'hono/utils/cookie';
import { CSRF_HEADER, isAdministrative, type Member, OWNER_ID, permissions } from '../../contract/index.js';
import type { Access, Authenticate, Caller } from '../../domain/access/index.js';

export const SESSION_COOKIE = 'pullwright_session';

export const sessionOf = (request: Request) =>
  parse(request.headers.get('Cookie') ?? '', SESSION_COOKIE)[SESSION_COOKIE];

/** We answer no CORS preflight, so only our own pages can set the header. */
export const mayBeForged = ({ method, headers }: Request) =>
  !['GET', 'HEAD'].includes(method) && !headers.has(CSRF_HEADER);

const digest = (text: string) => createHash('sha256').update(text).digest();

/** Reads the member anew each time, so a demotion holds from the next request, in every process. */
export function authenticator(access: Access, ownerToken: string): Authenticate {
  const ownerDigest = digest(ownerToken);
  return async (request) => {
    const token = request.headers.get('Authorization')?.match(/^Bearer +(\S+)$/i)?.[1];
    if (token && timingSafeEqual(digest(token), ownerDigest)) return callerOf(await access.members.get(OWNER_ID));
    if (token) {
      const holder = await access.tokens.holder(token);
      return (
        holder && {
          ...callerOf(holder.member),
          sources: holder.sources,
          ...(holder.readOnly && { permissions: ['tasks.read'] }),
        }
      );
    }
    const session = sessionOf(request);
    const holder = session && !mayBeForged(request) && (await access.sessions.holder(session));
    return holder ? { ...callerOf(holder.member), sources: holder.sources } : null;
  };
}

function callerOf({ id, name, role, account, repositoryIds }: Member): Caller {
  const person = { memberId: id, name, login: account?.login };
  if (role === 'administrator') return { ...person, permissions };
  return { ...person, permissions: permissions.filter((permission) => !isAdministrative(permission)), repositoryIds };
}
