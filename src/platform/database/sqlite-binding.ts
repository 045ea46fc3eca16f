import { createRequire } from 'node:module';
import type Sqlite from 'better-sqlite3';
import { messageOf, PullwrightError } from '../../contract/index.js';

/** Version 13 crashes the process under an older Node-API. Node 22.14 is the first with this one. */
const PREBUILT_NODE_API = 10;

/**
 * better-sqlite3 13 has its binaries in the package, so it needs no install script and no compiler. Version 12, which
 * needs its script, serves Node 20 and a glibc older than 2.34.
 */
export function loadSqlite(): typeof Sqlite {
  const require = createRequire(import.meta.url);
  const hasPrebuilt = Number(process.versions.napi) >= PREBUILT_NODE_API;
  let failure: unknown;
  for (const name of [...(hasPrebuilt ? ['better-sqlite3-prebuilt'] : []), 'better-sqlite3']) {
    try {
      const Database: typeof Sqlite = require(name);
      // The binary is loaded with the first database.
      new Database(':memory:').close();
      return Database;
    } catch (error) {
      failure ??= error;
    }
  }
  const reinstall =
    'install Pullwright again with `--allow-scripts=better-sqlite3` (without access to GitHub, that needs python3, make and g++)';
  const message = hasPrebuilt
    ? `SQLite's binary does not load on this system (${messageOf(failure).split('\n')[0]}); ${reinstall}.`
    : `SQLite's binary for Node.js ${process.versions.node} is not installed; use Node.js 22.14 or later, which needs no install script, or ${reinstall}.`;
  throw new PullwrightError('invalid_config', message, { cause: failure });
}
