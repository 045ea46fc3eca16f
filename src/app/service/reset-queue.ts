import { cancelWorkingRuns } from '../../features/automations/index.js';
import { cancelEverything } from '../../features/backup/index.js';
import type { Environment } from '../../platform/config/index.js';
import { openInstance } from './instance.js';

/** Through a whole instance, so that each job type tells its forge. Gives the ids of the cancelled tasks. */
export async function resetQueue(environment: Environment): Promise<string[]> {
  const instance = await openInstance(environment, { reservedOnly: true });
  return cancelEverything(instance, cancelWorkingRuns).finally(() => instance.close());
}
