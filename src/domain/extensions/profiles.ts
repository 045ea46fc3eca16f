import { randomUUID } from 'node:crypto';
import {
  type ExtensionProfile,
  type ExtensionProfileInput,
  type ExtensionSelection,
  type ExtensionServer,
  hasCode,
  PullwrightError,
  StaleRevision,
} from '../../contract/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import { notAdministrator } from './authority.js';
import type { Catalog } from './catalog.js';
import {
  CREDENTIALS,
  credentialKey,
  currentRevision,
  type Definition,
  instanceId,
  missingProfile,
  readRevisions,
} from './revisions.js';
import { readBundles } from './skills/bundles.js';
import type { ExtensionsParts } from './types.js';

type ServerInput = ExtensionProfileInput['servers'][number];

/** One administrator's changes to profiles. A revision is written once and never changed. */
export class ProfileEditor {
  constructor(
    private readonly parts: ExtensionsParts,
    private readonly catalog: Catalog,
    private readonly actorId: string,
  ) {}

  create(input: ExtensionProfileInput): Promise<ExtensionProfile> {
    return this.change(async (trx) => {
      const profile = { id: randomUUID(), revision: 0, enabled: 0, created_at: Date.now() };
      await trx.insertInto('extension_profiles').values(profile).execute();
      return this.append(trx, profile.id, null, input);
    });
  }

  save(id: string, revision: number, input: ExtensionProfileInput): Promise<ExtensionProfile> {
    return this.change(async (trx) => {
      const previous = await currentRevision(trx, id);
      if (previous.revision === revision) return this.append(trx, id, previous, input);
      const problem = `The profile ${previous.name} is at revision ${previous.revision}, not ${revision}`;
      throw new StaleRevision(`${problem}; read it again, and repeat the change.`);
    });
  }

  remove(id: string): Promise<void> {
    return this.change(async (trx) => {
      const { numUpdatedRows } = await trx
        .updateTable('extension_profiles')
        .set({ deleted_at: Date.now(), deleted_by: this.actorId })
        .where('id', '=', id)
        .where('deleted_at', 'is', null)
        .executeTakeFirst();
      if (numUpdatedRows === 0n) throw missingProfile(id);
    });
  }

  private change<Result>(work: (trx: Database) => Promise<Result>): Promise<Result> {
    return inTransaction(this.parts.db, async (trx) => {
      if (!(await this.parts.access.holdAdministrator(trx, this.actorId))) throw notAdministrator();
      return work(trx);
    });
  }

  private async append(trx: Database, id: string, previous: ExtensionProfile | null, input: ExtensionProfileInput) {
    await this.check(trx, id, input);
    const next = { instanceId: await instanceId(trx), profileId: id, revision: (previous?.revision ?? 0) + 1 };
    await trx
      .updateTable('extension_profiles')
      .set({ revision: next.revision, enabled: Number(input.enabled) })
      .where('id', '=', id)
      .execute();
    const servers: ExtensionServer[] = [];
    for (const server of input.servers)
      servers.push(await this.takeCustody(trx, next, previous, server, input.servers));
    const definition: Definition = { ...input, servers };
    await trx
      .insertInto('extension_profile_revisions')
      .values({
        instance_id: next.instanceId,
        profile_id: id,
        revision: next.revision,
        definition: JSON.stringify(definition),
        actor_id: this.actorId,
        saved_at: Date.now(),
      })
      .execute();
    return currentRevision(trx, id);
  }

  private async check(trx: Database, id: string, input: ExtensionProfileInput): Promise<void> {
    const others = (await readRevisions(trx, { current: true })).filter(({ profileId }) => profileId !== id);
    if (others.some(({ name }) => name.toLowerCase() === input.name.toLowerCase())) {
      throw new PullwrightError('conflict', `Another profile is named ${input.name}; choose another name.`);
    }
    for (const repositoryId of input.repositoryIds) {
      if (await trx.selectFrom('repositories').select('id').where('id', '=', repositoryId).executeTakeFirst()) continue;
      const remedy = '`pullwright repo list --json` shows the ids';
      throw new PullwrightError('invalid_input', `No repository has the id ${repositoryId}; ${remedy}.`);
    }
    await readBundles(trx, input.skills);
    for (const server of input.servers) {
      // Switching off must stay possible after the operator has changed or removed an entry.
      if (server.kind === 'catalog' && server.enabled && input.enabled) this.catalog.resolve(server);
      if (server.kind === 'https') this.parts.gateway.endpoints.checkHost(new URL(server.url));
    }
  }

  /** Moves the token to the vault. An earlier one follows only to the same URL, or an edit could send it elsewhere. */
  private async takeCustody(
    trx: Database,
    next: ExtensionSelection,
    previous: ExtensionProfile | null,
    input: ServerInput,
    all: ServerInput[],
  ): Promise<ExtensionServer> {
    if (input.kind === 'catalog') return input;
    const { vault } = this.parts;
    const { bearerToken, ...server } = input;
    const wasRenamed = (old: ExtensionServer) =>
      old.kind === 'https' && old.url === server.url && !all.some(({ name }) => name === old.name);
    const before = previous?.servers.find(({ name }) => name === server.name) ?? previous?.servers.find(wasRenamed);
    const keeps = bearerToken === undefined && before?.kind === 'https' && before.authentication.fields.length > 0;
    if (keeps && before.url !== server.url) {
      const remedy = 'give the token for the new address, or remove it';
      throw new PullwrightError('invalid_input', `The URL of ${server.name} has changed; ${remedy}.`);
    }
    const kept = keeps && previous && (await this.readable(trx, credentialKey(previous, before.name)));
    const token = bearerToken || kept;
    if (token) await vault.put(trx, CREDENTIALS, credentialKey(next, server.name), token);
    return { ...server, authentication: { fields: token || keeps ? ['bearerToken'] : [], configured: Boolean(token) } };
  }

  /** A damaged token counts as erased, so that the profile can still be switched off or mended. */
  private readable(trx: Database, key: string): Promise<Buffer | null> {
    return this.parts.vault.get(trx, CREDENTIALS, key).catch((error) => {
      if (hasCode(error, 'decryption_failed')) return null;
      throw error;
    });
  }
}
