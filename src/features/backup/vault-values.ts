import { extensionCustody } from '../../domain/extensions/index.js';
import { readProgress } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import type { Vault } from '../../platform/secrets/index.js';
import type { Line } from './format.js';

// Of the vault, only saved work is exported. A domain that is not named here is left out.

const SAVED_WORK = 'saved-work';
const AGENT_SECRETS = 'agent-account';
const PIECE_BYTES = 3 * 2 ** 20;

const toGiveAgain: Record<string, string> = {
  'forge-connection': 'forge connections',
  [AGENT_SECRETS]: "agents' keys and variables",
  'repository-secret': "repositories' secrets",
  [extensionCustody.vaultDomains.credentials]: "MCP servers' tokens",
  'inbox-webhook': "the inbox's webhook",
};

export async function secretsLeftOut(trx: Database): Promise<string[]> {
  const domains = await trx.selectFrom('vault').select('domain').distinct().orderBy('domain').execute();
  return domains.flatMap(({ domain }) => toGiveAgain[domain] ?? []);
}

/** In the clear, so that it outlives the root key; which is why work that holds a secret stays behind. */
export async function* savedWork(trx: Database, vault: Vault): AsyncGenerator<Line> {
  const saved = await trx.selectFrom('vault').select('key').where('domain', '=', SAVED_WORK).execute();
  for (const { key: workId } of saved) {
    if ((await readProgress<{ heldForSecret: boolean }>(trx, workId))?.heldForSecret) continue;
    const bundle = (await vault.get(trx, SAVED_WORK, workId)) ?? Buffer.alloc(0);
    for (let at = 0; at < bundle.length; at += PIECE_BYTES) {
      const base64 = bundle.toString('base64', at, at + PIECE_BYTES);
      yield { is: 'work', workId, base64, last: at + PIECE_BYTES >= bundle.length };
    }
  }
}

/** The tasks whose newest files are held for a secret, or are only in a workspace. */
export async function tasksWithWorkLeftOut(trx: Database): Promise<string[]> {
  const ids: string[] = [];
  for (const { work_id, progress } of await trx.selectFrom('task_work').select(['work_id', 'progress']).execute()) {
    const { heldForSecret, unsavedOn } = JSON.parse(progress);
    if (!heldForSecret && !unsavedOn) continue;
    const tasks = trx.selectFrom('tasks').select('uid').where('work_id', '=', work_id);
    const latest = await tasks.orderBy('id', 'desc').executeTakeFirst();
    if (latest) ids.push(latest.uid);
  }
  return ids;
}

export const putSavedWork = (trx: Database, vault: Vault, workId: string, bundle: Buffer) =>
  vault.put(trx, SAVED_WORK, workId, bundle);

/** Mends the restored rows that count on a value in the vault. */
export async function doWithoutSecrets(trx: Database, vault: Vault): Promise<void> {
  for (const { id } of await trx.selectFrom('agent_accounts').select('id').execute()) {
    await vault.put(trx, AGENT_SECRETS, id, JSON.stringify({ envVars: {}, providerKey: null }));
  }
  await trx.updateTable('goals').set({ session_at: null }).execute();
}
