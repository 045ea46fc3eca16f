import { accessVariables } from '../access/index.js';
import { agentVariables } from '../agents/index.js';
import { loggingVariables, publicUrlVariables, type Variables, variable } from '../config/index.js';
import { extensionsVariables } from '../extensions/index.js';
import { forgeVariables } from '../forge/index.js';
import { gitVariables } from '../git/index.js';
import { goalsVariables } from '../goals/index.js';
import { httpVariables } from '../http/index.js';
import { intakeVariables } from '../intake/index.js';
import { jobsVariables } from '../jobs/index.js';
import { checkpointVariables, reconcilerVariables } from '../pipeline/index.js';
import { plansVariables } from '../plans/index.js';
import { queueVariables } from '../queue/index.js';
import { runsVariables } from '../runs/index.js';
import { sandboxVariables } from '../sandbox/index.js';
import { searchVariables } from '../search/index.js';
import { secretsVariables } from '../secrets/index.js';
import { settingVariables } from '../settings/index.js';
import { storeVariables } from '../store/index.js';
import { toolchainVariables } from '../toolchains/index.js';

export const workerVariables = {
  WORKER_CONCURRENCY: variable.integer(
    'How many tasks one worker runs at once. With 0, `serve` leaves them to workers.',
    5,
    0,
    1000,
  ),
  ...reconcilerVariables,
};

/** Every variable but the settings' defaults, under the headings of the reference page. */
export const variableGroups: Record<string, Variables> = {
  Service: { ...publicUrlVariables, ...loggingVariables, ...workerVariables },
  Forges: forgeVariables,
  Intake: { ...intakeVariables, ...jobsVariables },
  Commits: gitVariables,
  Agents: agentVariables,
  Sandboxes: { ...sandboxVariables, ...runsVariables, ...toolchainVariables },
  Network: httpVariables,
  Access: accessVariables,
  Extensions: extensionsVariables,
  'Index, plans and goals': { ...searchVariables, ...plansVariables, ...goalsVariables },
  'Several machines': { ...storeVariables, ...queueVariables, ...checkpointVariables },
  Encryption: secretsVariables,
};

export const knownVariableNames = [
  ...[...Object.values(variableGroups), settingVariables].flatMap(Object.keys),
  ...['PROPR_DATA_DIR', 'PROPR_API_URL', 'PROPR_API_TOKEN'],
];
