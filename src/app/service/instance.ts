import { hasCode, messageOf, PullwrightError } from '../../contract/index.js';
import { type Environment, refuseNearMisses } from '../../platform/config/index.js';
import { DatabaseHealth, openDatabase, storeVariables } from '../../platform/database/index.js';
import { assembleEngine, type InstanceOptions } from './engine.js';
import { assembleFeatures } from './features.js';
import { knownVariableNames, variableGroups } from './variables.js';

export type Instance = ReturnType<typeof assembleFeatures>;

/** Builds every part from the configuration, and starts none. A wrong variable is refused before anything is written. */
export async function openInstance(environment: Environment, options: InstanceOptions = {}): Promise<Instance> {
  refuseNearMisses(environment, knownVariableNames);
  for (const variables of Object.values(variableGroups)) environment.read(variables);
  const url = environment.read(storeVariables).DATABASE_URL;
  const health = new DatabaseHealth(environment.dataDir);
  const db = await openDatabase({ dataDir: environment.dataDir, url, onDamage: health.onDamage }).catch((cause) => {
    if (hasCode(cause, 'database_unavailable')) throw new PullwrightError('invalid_config', cause.message, { cause });
    if (cause instanceof PullwrightError) throw cause;
    if (url) {
      const problem = `The tables cannot be made in PostgreSQL (${messageOf(cause)})`;
      throw new PullwrightError(
        'invalid_config',
        `${problem}; point DATABASE_URL at an empty database that its user owns.`,
      );
    }
    const problem = `The database in ${environment.dataDir} cannot be opened (${messageOf(cause)})`;
    throw new PullwrightError(
      'invalid_config',
      `${problem}; set PROPR_DATA_DIR to a folder that this user can write.`,
      { cause },
    );
  });
  try {
    return assembleFeatures(await assembleEngine(environment, db, health, options));
  } catch (error) {
    await db.destroy();
    throw error;
  }
}
