import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { createAccounts } from '../../../src/domain/agent-accounts/index.js';
import { Environment } from '../../../src/platform/config/index.js';
import { openVault } from '../../../src/platform/secrets/index.js';
import { silentLogger, testDatabase } from '../../support/store.js';
import { tempDir } from '../../support/temp.js';

export function write(path: string, content: string | object) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  return path;
}

/** Accounts on a machine of their own, with these variables and these programs installed. */
export async function testAccounts(
  variables: Record<string, string> = {},
  installed = ['claude', 'codex', 'opencode'],
  imageCommand?: string,
) {
  const home = tempDir();
  const environment = new Environment({ HOME: home, PROPR_DATA_DIR: join(home, 'data'), ...variables });
  mkdirSync(environment.dataDir, { recursive: true });
  const db = await testDatabase(environment.dataDir);
  const vault = await openVault({ db, environment });
  const hasProgram = async (program: string) => installed.includes(program);
  const accounts = createAccounts({ db, vault, environment, logger: silentLogger, hasProgram, imageCommand });
  return { accounts, environment, home };
}
