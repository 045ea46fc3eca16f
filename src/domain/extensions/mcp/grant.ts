import { randomBytes, randomUUID } from 'node:crypto';
import type { NetworkPolicy } from '../../../adapters/gateway/index.js';
import { type ExtensionSelection, PullwrightError } from '../../../contract/index.js';
import { type Database, inTransaction } from '../../../platform/database/index.js';
import { sha256 } from '../digest.js';
import type { ExtensionsParts } from '../types.js';
import { MCP_LIMITS } from './protocol.js';

const GRANTS = 'extension_run_grants';

type Parts = Pick<ExtensionsParts, 'db' | 'tasks'>;

interface Terms {
  taskId: string;
  selection: ExtensionSelection;
  servers: string[];
  network: NetworkPolicy;
}

/** One run's right to call some servers, and its accounts. The row decides: without it the token is worth nothing. */
export class Grant {
  readonly token = randomBytes(32).toString('base64url');
  private readonly id = randomUUID();
  private readonly deniedHosts = new Set<string>();
  private issued = false;

  constructor(
    private readonly parts: Parts,
    private readonly terms: Terms,
  ) {}

  async issue(trx: Database): Promise<void> {
    if (this.issued) return;
    const { taskId, selection, servers, network } = this.terms;
    await trx
      .insertInto(GRANTS)
      .values({
        id: this.id,
        task_id: taskId,
        token_hash: sha256(this.token),
        instance_id: selection.instanceId,
        profile_id: selection.profileId,
        revision: selection.revision,
        servers: JSON.stringify(servers),
        network: JSON.stringify(network),
        active: 1,
        expires_at: Date.now() + MCP_LIMITS.grantMs,
      })
      .execute();
    this.issued = true;
  }

  /** The captured network policy, if this is the live grant's token and the server is one of its own. */
  async admit(token: string, server: string): Promise<NetworkPolicy | null> {
    const row = await this.parts.db
      .selectFrom(GRANTS)
      .select(['servers', 'network'])
      .where((row) => row.and({ id: this.id, token_hash: sha256(token), active: 1 }))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return row && JSON.parse(row.servers).includes(server) ? JSON.parse(row.network) : null;
  }

  /** Takes a request, a connection and the room for a whole response, or throws `rate_limited`. */
  async reserve(requestBytes: number): Promise<void> {
    const { requests, connections, trafficBytes, responseBytes } = MCP_LIMITS;
    const { numUpdatedRows } = await this.update()
      .set((row) => ({
        requests: row('requests', '+', 1),
        connections: row('connections', '+', 1),
        request_bytes: row('request_bytes', '+', requestBytes),
        response_bytes: row('response_bytes', '+', responseBytes),
      }))
      .where('active', '=', 1)
      .where('expires_at', '>', Date.now())
      .where('requests', '<', requests)
      .where('connections', '<', connections)
      .where('response_bytes', '<=', trafficBytes - responseBytes)
      .executeTakeFirst();
    if (numUpdatedRows > 0n) return;
    const limits = `${connections} MCP requests at once, ${requests} in all and ${trafficBytes / 2 ** 20} MiB of answers`;
    throw new PullwrightError('rate_limited', `A run may have ${limits}; wait for open ones, or go on without.`);
  }

  /** Ends a reservation. `usedBytes` is the whole of it for a request that failed. */
  async release(usedBytes: number, resolutions: number): Promise<void> {
    await this.update()
      .set((row) => ({
        connections: row('connections', '-', 1),
        response_bytes: row('response_bytes', '-', MCP_LIMITS.responseBytes - usedBytes),
        resolutions: row('resolutions', '+', resolutions),
      }))
      .execute();
  }

  async countDenial(host?: string): Promise<void> {
    if (host) this.deniedHosts.add(host);
    const denied_hosts = JSON.stringify([...this.deniedHosts]);
    await this.update()
      .set((row) => ({ denials: row('denials', '+', 1), denied_hosts }))
      .execute();
  }

  settle(): Promise<void> {
    return settleGrant(this.parts, this.id);
  }

  private update() {
    return this.parts.db.updateTable(GRANTS).where('id', '=', this.id);
  }
}

/** Revokes first, so that a failure to record leaves a dead grant, which the next sweep settles. */
async function settleGrant({ db, tasks }: Parts, id: string): Promise<void> {
  const revoke = (db: Database) => db.updateTable(GRANTS).set({ active: 0 }).where('id', '=', id).returningAll();
  await revoke(db).execute();
  await inTransaction(db, async (trx) => {
    const row = await revoke(trx).executeTakeFirst();
    if (!row) return;
    const { requests, connections, resolutions, denials, revision } = row;
    const deniedHosts: string[] = JSON.parse(row.denied_hosts);
    const hosts = deniedHosts.length > 0 ? `; the network policy denied ${deniedHosts.join(', ')}` : '';
    const data = {
      profileId: row.profile_id,
      revision,
      servers: JSON.parse(row.servers),
      mode: JSON.parse(row.network).mode,
      ...{ requests, requestBytes: row.request_bytes, responseBytes: row.response_bytes },
      ...{ connections, resolutions, denials, deniedHosts },
      message: `The MCP gateway took ${requests} requests, and refused ${denials}${hosts}`,
    };
    await tasks.record(row.task_id, 'network.extensions', data, trx);
    await trx.deleteFrom(GRANTS).where('id', '=', id).execute();
  });
}

export async function settleAbandonedGrants(parts: Parts): Promise<void> {
  const abandoned = await parts.db
    .selectFrom(GRANTS)
    .select('id')
    .where((row) => row.or([row('active', '=', 0), row('expires_at', '<=', Date.now())]))
    .execute();
  for (const { id } of abandoned) await settleGrant(parts, id);
}
