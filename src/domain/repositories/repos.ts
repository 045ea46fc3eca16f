import { randomUUID } from 'node:crypto';
import { isAbsolute } from 'node:path';
import { sql } from 'kysely';
import type { Forges, RepositoryAddress } from '../../adapters/forges/index.js';
import { allowlistEntryProblem, PROXY_PORT } from '../../adapters/gateway/index.js';
import type { Trackers } from '../../adapters/trackers/index.js';
import { InvalidField, PullwrightError, portForwardSchema, type Repository } from '../../contract/index.js';
import { type Database, inTransaction, type Tables } from '../../platform/database/index.js';
import { canonicalHost } from '../../platform/http/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import { repositorySecrets } from './secrets.js';
import type { Repos, RepositoryOptions } from './types.js';

const keyOf = (name: string) => (isAbsolute(name) ? name : name.toLowerCase());

function toRepository(row: Tables['repositories']): Repository {
  return {
    id: row.id,
    name: row.name,
    source: row.source,
    forge: row.forge,
    tracker:
      row.tracker === null
        ? null
        : { kind: row.tracker, project: row.tracker_project ?? '', allowed: JSON.parse(row.tracker_allowed ?? '[]') },
    watched: row.watched === 1,
    image: row.image,
    portForwards: JSON.parse(row.port_forwards),
    allowedHosts: JSON.parse(row.allowed_hosts),
    defaultAgent: JSON.parse(row.default_agent ?? 'null'),
    addedAt: new Date(Number(row.added_at)).toISOString(),
  };
}

function toColumns(changes: Partial<RepositoryOptions>) {
  const { image, portForwards, allowedHosts, defaultAgent } = changes;
  return {
    image,
    port_forwards: portForwards && JSON.stringify(portForwards),
    allowed_hosts: allowedHosts && JSON.stringify(allowedHosts),
    default_agent: defaultAgent && JSON.stringify(defaultAgent),
  };
}

function trackerColumns(tracker: Repository['tracker']) {
  return {
    tracker: tracker?.kind ?? null,
    tracker_project: tracker?.project ?? null,
    tracker_allowed: tracker && JSON.stringify(tracker.allowed),
  };
}

const overlap = (one: string, other: string) => `${one}/`.startsWith(`${other}/`) || other.startsWith(`${one}/`);

/** By the rules of the gateway, which would otherwise fail or ignore them in the next task. */
function checkOptions({ portForwards = [], allowedHosts = [] }: Partial<RepositoryOptions>): void {
  const [entryProblem] = allowedHosts.flatMap((entry) => allowlistEntryProblem(entry) ?? []);
  if (entryProblem) throw new InvalidField('allowedHosts', `is not valid (${entryProblem})`);
  for (const [at, forward] of portForwards.entries()) {
    const refusal = (field: string, problem: string) => new InvalidField(`portForwards.${at}.${field}`, problem);
    const earlier = portForwards.slice(0, at);
    const taken = (['name', 'port'] as const).find((field) => earlier.some((other) => other[field] === forward[field]));
    if (taken) throw refusal(taken, `is that of another forward; give each its own ${taken}`);
    const [problem] = portForwardSchema.safeParse(forward).error?.issues ?? [];
    if (problem) throw refusal(problem.path.join('.'), `is not valid (${problem.message})`);
    if (forward.port === PROXY_PORT) throw refusal('port', "is that of the sandbox's proxy; choose another");
    if (!canonicalHost(forward.targetHost))
      throw refusal('targetHost', 'is not a host; give its name or address alone, without http:// or a port');
  }
}

function notFound(reference: string): PullwrightError {
  return new PullwrightError('not_found', `There is no repository ${reference}; add it with pullwright repo add.`);
}

export function createRepos(parts: { db: Database; vault: Vault; forges: Forges; trackers: Trackers }): Repos {
  const { db, vault, forges, trackers } = parts;
  const secrets = repositorySecrets(vault);
  const rows = () => db.selectFrom('repositories').selectAll();
  const list = async () => (await rows().where('watched', '=', 1).orderBy('name_key').execute()).map(toRepository);

  async function get(id: string): Promise<Repository> {
    const row = await rows().where('id', '=', id).executeTakeFirst();
    if (!row) throw notFound(id);
    return toRepository(row);
  }

  async function at({ forge, name }: RepositoryAddress): Promise<Repository | null> {
    const row = await rows().where('forge', '=', forge).where('name_key', '=', keyOf(name)).executeTakeFirst();
    return row ? toRepository(row) : null;
  }

  async function requireOwnTracker({ id, tracker }: Pick<Repository, 'id' | 'tracker'>): Promise<void> {
    if (!tracker) return;
    for (const { id: otherId, name, tracker: other } of await list()) {
      if (otherId === id || other?.kind !== tracker.kind || !overlap(other.project, tracker.project)) continue;
      const problem = `${name} already takes the issues of ${other.project}, so one label would start work twice`;
      throw new PullwrightError('conflict', `${problem}; give each repository a team or a project of its own.`);
    }
  }

  return {
    requireOwnTracker,
    async setTracker(id, tracker) {
      await requireOwnTracker({ id, tracker });
      await db.updateTable('repositories').set(trackerColumns(tracker)).where('id', '=', id).execute();
      return get(id);
    },
    list,
    removed: async () => (await rows().where('removed', '=', 1).orderBy('name_key').execute()).map(toRepository),
    get,
    at,
    async add(typed, { forge: kind, tracker, watched }) {
      const { forge, name } = await forges.locate(typed, kind);
      if (tracker) await trackers.open(tracker).verify();
      const issues = tracker && trackerColumns(tracker);
      // One that was removed comes back with its tracker, which another repository may have taken since.
      const known = await at({ forge, name });
      if (watched) await requireOwnTracker({ id: known?.id ?? '', tracker: tracker ?? known?.tracker ?? null });
      const source = typed.trim();
      const fresh = { id: randomUUID(), port_forwards: '[]', allowed_hosts: '[]', added_at: Date.now() };
      // What was said to us while it was not watched asks for nothing now.
      const added_at = sql<number>`case when repositories.watched = 1 then repositories.added_at else excluded.added_at end`;
      const row = await db
        .insertInto('repositories')
        .values({
          ...fresh,
          ...issues,
          forge,
          name,
          name_key: keyOf(name),
          source,
          watched: Number(watched),
          removed: 0,
        })
        .onConflict((conflict) =>
          conflict
            .columns(['forge', 'name_key'])
            .doUpdateSet(watched ? { ...issues, name, source, watched: 1, removed: 0, added_at } : { ...issues, name }),
        )
        .returningAll()
        .executeTakeFirstOrThrow();
      return toRepository(row);
    },
    async relocate(repository) {
      const { name } = await forges.locate(repository.name, repository.forge);
      // A folder that is no repository any more may lie inside another one, which is not meant.
      if (name === repository.name || isAbsolute(name)) return repository;
      const other = await at({ forge: repository.forge, name });
      if (other && other.id !== repository.id) {
        const problem = `${repository.name} is now ${name}, which was added as well`;
        throw new PullwrightError('conflict', `${problem}; remove ${repository.name}, and start its work again there.`);
      }
      await inTransaction(db, async (trx) => {
        await trx
          .updateTable('repositories')
          .set({ name, name_key: keyOf(name) })
          .where('id', '=', repository.id)
          .execute();
        for (const table of ['tasks', 'plans'] as const) {
          await trx.updateTable(table).set({ repository: name }).where('repository_id', '=', repository.id).execute();
        }
      });
      return { ...repository, name };
    },
    async find(typed, among) {
      const reference = typed.trim();
      const addresses = forges.addresses(reference);
      const watched = (await list()).filter(({ id }) => among?.includes(id) ?? true);
      const isAt = (each: Repository, { forge, name }: RepositoryAddress) =>
        each.forge === forge && keyOf(each.name) === keyOf(name);
      const named = watched.filter((each) => each.id === reference || addresses.some((address) => isAt(each, address)));
      const [found, another] =
        named.length > 0
          ? named
          : watched.filter((each) => [each.source, each.name].map(keyOf).includes(keyOf(reference)));
      if (!found) throw notFound(reference);
      if (!another) return found;
      throw new PullwrightError(
        'invalid_input',
        `${reference} names several repositories; give its full address or its id.`,
      );
    },
    async update(id, changes) {
      checkOptions(changes);
      await db
        .updateTable('repositories')
        .set({ id, ...toColumns(changes) })
        .where('id', '=', id)
        .execute();
      return get(id);
    },
    allowHost: (id, host) =>
      inTransaction(db, async (trx) => {
        const row = trx.updateTable('repositories').where('id', '=', id);
        // Writing it locks the row.
        const { allowed_hosts } = await row.set({ id }).returning('allowed_hosts').executeTakeFirstOrThrow();
        await row.set(toColumns({ allowedHosts: [...new Set([...JSON.parse(allowed_hosts), host])] })).execute();
      }),
    async remove(id, also) {
      await get(id);
      await inTransaction(db, async (trx) => {
        await trx.updateTable('repositories').set({ watched: 0, removed: 1 }).where('id', '=', id).execute();
        for (const { name } of await secrets.list(trx, id)) await secrets.delete(trx, id, name);
        await also?.(trx);
      });
    },
    forge: (repository) => forges.open(repository),
    tracker: (repository) => (repository.tracker ? trackers.open(repository.tracker) : forges.open(repository).issues),
    async setSecret(id, secret) {
      await get(id);
      await secrets.put(db, id, secret);
    },
    removeSecret: (id, name) => secrets.delete(db, id, name),
    knownSecrets: () => secrets.known(db),
    secrets: (id) => secrets.list(db, id),
  };
}
