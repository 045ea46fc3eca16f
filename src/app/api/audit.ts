import { furtherPermissions, isAdministrative, REDACTED, type Route } from '../../contract/index.js';
import type { Caller } from '../../domain/access/index.js';
import type { ApiParts } from './types.js';

const MAX_VALUE = 2000;

/**
 * Records a change that succeeded, from what the table says of its route. A text is kept only where the route
 * vouches for it, so a new operation cannot put a secret on the trail by forgetting something.
 */
export async function audit(
  { access, redactor }: ApiParts,
  caller: Caller,
  [action, route]: [string, Route],
  fields: Record<string, unknown>,
): Promise<void> {
  const neededAdministrator = [route.permission, ...furtherPermissions(route, fields)].some(isAdministrative);
  if (!route.audited && (route.method === 'GET' || !neededAdministrator)) return;
  const kept = (field: string, value: unknown) => {
    if (value === null || typeof value === 'number' || typeof value === 'boolean') return value;
    const isVouchedFor = route.audited?.includes(field) || furtherPermissions(route, { [field]: value }).length > 0;
    if (!isVouchedFor && !route.path.split('/').includes(`:${field}`)) return REDACTED;
    return JSON.stringify(value).length > MAX_VALUE ? '[TOO LONG]' : redactor.redactDeep(value);
  };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  const details = Object.fromEntries(given.map(([field, value]) => [field, kept(field, value)]));
  await access.audit.record({ memberId: caller.memberId, actor: caller.name ?? caller.memberId, action, details });
}
