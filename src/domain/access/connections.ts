import { createForges, type ForgeRegistry, type Forges } from '../../adapters/forges/index.js';
import { type HostedForge, hostedForgeSchema, PullwrightError } from '../../contract/index.js';
import { Environment, type Logger } from '../../platform/config/index.js';
import { type Database, inTransaction } from '../../platform/database/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { type Connection, canonicalUrl, resolveConnection, type StoredConnection } from './connection.js';

const DOMAIN = 'forge-connection';

interface Parts {
  db: Database;
  vault: Vault;
  environment: Environment;
  logger: Logger;
  onSecret(value: string): void;
  /** Forges beside those of the registry. */
  moreForges?: ForgeRegistry;
}

interface Credentials {
  url?: string;
  token?: string;
  client?: StoredConnection['client'];
}

/** The forges, as the environment and the database say. They follow a change without a restart. */
export class Connections {
  readonly forges: Forges;
  private applied = '[]';

  constructor(private readonly parts: Parts) {
    this.forges = createForges(parts, parts.moreForges);
  }

  /** Reads how each forge is connected now, and brings `forges` up to date with that. */
  async refresh(): Promise<Record<HostedForge, Connection>> {
    const { db, vault, environment, onSecret } = this.parts;
    const texts = await vault.list(db, DOMAIN);
    const resolve = (forge: HostedForge) => resolveConnection(environment, forge, parse(texts.get(forge)));
    const connections = { github: resolve('github'), gitea: resolve('gitea'), gitlab: resolve('gitlab') };
    const version = JSON.stringify([...texts.values()].map(String));
    if (version === this.applied) return connections;
    for (const stored of [...texts.values()].map(parse)) {
      for (const secret of [stored?.token, stored?.client?.clientSecret, stored?.app?.key])
        if (secret) onSecret(secret);
    }
    const variables = Object.values(connections).flatMap((connection) => Object.entries(connection.variables));
    Object.assign(this.forges, this.forgesWith(Object.fromEntries(variables)));
    this.applied = version;
    return connections;
  }

  async connect(forge: HostedForge, { url: typed, token, client }: Credentials): Promise<void> {
    const current = (await this.refresh())[forge];
    const url = typed ? canonicalUrl(forge, typed) : current.url;
    if (!url)
      throw new PullwrightError('invalid_input', "Give the forge's address as url, without a login or a query.");
    const fixed = [
      current.urlIsFixed && url !== current.url && 'address',
      token && current.credentials === 'environment' && 'token',
      client && current.signIn === 'environment' && 'OAuth client',
    ].find(Boolean);
    if (fixed) {
      throw new PullwrightError(
        'conflict',
        `The service's environment decides this forge's ${fixed}; change it there.`,
      );
    }
    if (token) await this.check(forge, { url, token });
    await this.change(forge, url, { ...(token && { token, app: undefined }), ...(client && { client }) });
  }

  async disconnect(forge: HostedForge): Promise<void> {
    await this.parts.vault.delete(this.parts.db, DOMAIN, forge);
  }

  /** Throws unless the forge accepts these credentials. */
  async check(forge: HostedForge, candidate: StoredConnection): Promise<void> {
    if (candidate.token) this.parts.onSecret(candidate.token);
    const forges = this.forgesWith(resolveConnection(this.parts.environment, forge, candidate).variables);
    const problem = (await forges.diagnose()).find(
      ({ subject, status }) => subject.toLowerCase() === forge && status === 'problem',
    );
    if (problem) throw new PullwrightError('invalid_input', `Nothing was stored: ${problem.detail}`);
  }

  /** What was stored for another address is dropped. */
  async change(forge: HostedForge, url: string, changes: Partial<StoredConnection>): Promise<void> {
    const { db, vault } = this.parts;
    await inTransaction(db, async (trx) => {
      const earlier = parse(await vault.get(trx, DOMAIN, forge));
      await vault.put(trx, DOMAIN, forge, JSON.stringify({ ...(earlier?.url === url && earlier), ...changes, url }));
    });
  }

  /** The forges through which one can sign in. */
  async withSignIn(): Promise<Connection[]> {
    const connections = await this.refresh();
    return hostedForgeSchema.options.map((forge) => connections[forge]).filter(({ client, url }) => client && url);
  }

  private forgesWith(variables: Record<string, string | undefined>): Forges {
    const environment = new Environment({ ...this.parts.environment.raw, ...variables });
    return createForges({ ...this.parts, environment }, this.parts.moreForges);
  }
}

function parse(text: Buffer | null | undefined): StoredConnection | undefined {
  return text ? JSON.parse(text.toString()) : undefined;
}
