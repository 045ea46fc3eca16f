import {
  type ExtensionProfile,
  type ExtensionSelection,
  type ExtensionServer,
  PullwrightError,
} from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { extensionCustody } from './types.js';

export const CREDENTIALS = extensionCustody.vaultDomains.credentials;

export type HttpsServer = Extract<ExtensionServer, { kind: 'https' }>;
export type Definition = Pick<ExtensionProfile, 'name' | 'enabled' | 'agents' | 'repositoryIds' | 'skills' | 'servers'>;

export async function instanceId(db: Database): Promise<string> {
  return (await db.selectFrom('extension_instance_identity').select('id').executeTakeFirstOrThrow()).id;
}

/** The vault authenticates a value's key, so a token opens for no other instance, profile, revision or server. */
export const credentialKey = ({ instanceId, profileId, revision }: ExtensionSelection, server: string) =>
  `${instanceId}/${profileId}/${revision}/${server}`;

export async function bearerToken(vault: Vault, db: Database, profile: ExtensionProfile, server: HttpsServer) {
  if (server.authentication.fields.length === 0) return null;
  const token = await vault.get(db, CREDENTIALS, credentialKey(profile, server.name));
  if (token) return token.toString();
  const problem = `The token of the server ${server.name} in the profile ${profile.name} is gone, as after a restore`;
  throw new PullwrightError('invalid_config', `${problem}; set it again, and select the new revision.`);
}

/** Newest first. Revisions that another installation saved are never found. */
export async function readRevisions(
  db: Database,
  filter: { profileId?: string; current?: boolean },
): Promise<ExtensionProfile[]> {
  let query = db
    .selectFrom('extension_profile_revisions as saved')
    .innerJoin('extension_instance_identity as identity', 'identity.id', 'saved.instance_id')
    .innerJoin('extension_profiles as profile', 'profile.id', 'saved.profile_id')
    .selectAll('saved')
    .select(['profile.created_at', 'profile.deleted_at'])
    .orderBy('saved.revision', 'desc');
  if (filter.profileId) query = query.where('saved.profile_id', '=', filter.profileId);
  if (filter.current) {
    query = query.whereRef('saved.revision', '=', 'profile.revision').where('profile.deleted_at', 'is', null);
  }
  const rows = await query.execute();
  const stored = await db.selectFrom('vault').select('key').where('domain', '=', CREDENTIALS).execute();
  const keys = new Set(stored.map(({ key }) => key));

  return rows.map((row) => {
    const selection = { instanceId: row.instance_id, profileId: row.profile_id, revision: row.revision };
    const definition: Definition = JSON.parse(row.definition);
    for (const server of definition.servers) {
      if (server.kind === 'https') server.authentication.configured = keys.has(credentialKey(selection, server.name));
    }
    return {
      ...selection,
      ...definition,
      actorId: row.actor_id,
      createdAt: new Date(row.created_at).toISOString(),
      savedAt: new Date(row.saved_at).toISOString(),
      deletedAt: row.deleted_at === null ? null : new Date(row.deleted_at).toISOString(),
    };
  });
}

export async function currentRevision(db: Database, profileId: string): Promise<ExtensionProfile> {
  const [profile] = await readRevisions(db, { profileId, current: true });
  if (profile) return profile;
  throw missingProfile(profileId);
}

export const missingProfile = (id: string) =>
  new PullwrightError(
    'not_found',
    `The extension profile ${id} was deleted, or is not of this instance; \`pullwright extension list\` shows the others.`,
  );
