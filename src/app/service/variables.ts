import { agentVariables } from '../../adapters/agents/index.js';
import { forgeVariables } from '../../adapters/forges/index.js';
import { gitVariables } from '../../adapters/git/index.js';
import { sandboxVariables } from '../../adapters/sandboxes/index.js';
import { toolchainVariables } from '../../adapters/toolchains/index.js';
import { trackerVariables } from '../../adapters/trackers/index.js';
import { accessVariables } from '../../domain/access/index.js';
import { extensionsVariables } from '../../domain/extensions/index.js';
import { searchVariables } from '../../domain/search/index.js';
import { settingVariables } from '../../domain/settings/index.js';
import { intakeVariables } from '../../engine/intake/index.js';
import { checkpointVariables, reconcilerVariables } from '../../engine/pipeline/index.js';
import { queueVariables } from '../../engine/queue/index.js';
import { runsVariables } from '../../engine/runs/index.js';
import { goalsVariables } from '../../features/goals/index.js';
import { plansVariables } from '../../features/plans/index.js';
import { loggingVariables, publicUrlVariables, type Variables, variable } from '../../platform/config/index.js';
import { storeVariables } from '../../platform/database/index.js';
import { httpVariables } from '../../platform/http/index.js';
import { secretsVariables } from '../../platform/secrets/index.js';
import { featureVariables } from './features.js';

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
  Linear: trackerVariables,
  Intake: { ...intakeVariables, ...featureVariables },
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
