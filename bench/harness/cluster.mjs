import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { generateRepository } from '../repositories.mjs';
import { startProcess, startService } from './service.mjs';

/** PostgreSQL and Redis, and the variables that join a process to them. */
export async function startStores(scope) {
  const postgres = await scope.server('postgres.ts', ({ startPostgres }) => startPostgres({ fsync: true }));
  const redis = await scope.server('redis.ts', ({ startRedis }) => startRedis());
  const pool = new pg.Pool({ connectionString: postgres.url, max: 1 }).on('error', () => {});
  scope.defer(() => pool.end());
  const key = randomBytes(32).toString('hex');
  return {
    postgres,
    redis,
    query: async (text) => (await pool.query(text)).rows,
    env: { DATABASE_URL: postgres.url, REDIS_URL: redis.url, PROPR_CREDENTIAL_ENCRYPTION_KEY: key },
  };
}

/** A `serve` that runs no task, with one repository of 200 files. Each worker has a data directory of its own. */
export async function startCluster(scope, variables) {
  const stores = await startStores(scope);
  const env = { ...stores.env, ...variables };
  const origin = join(scope.folder(), 'origin.git');
  generateRepository(origin, 200);
  const front = await startService(scope, { env: { ...env, WORKER_CONCURRENCY: '0' } });
  return {
    ...stores,
    origin,
    front,
    repository: await front.addRepository(origin),
    startWorker: (dir) => startProcess(scope, ['worker'], { env, dir }),
    async unfinished() {
      const [{ count }] = await stores.query(
        'select count(*) from tasks where finished_at is null or pending_replacement is not null',
      );
      return Number(count);
    },
  };
}
