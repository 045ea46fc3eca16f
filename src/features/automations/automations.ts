import { type Periodic, periodically } from '../../platform/async/index.js';
import { Definitions } from './definitions.js';
import { Phases } from './phases.js';
import { Runs } from './runs.js';
import { startWhatIsDue } from './scheduler.js';
import type { AutomationParts } from './types.js';

export { cancelWorkingRuns, withdrawApprovals } from './halt.js';
export { ACTED_EVENT, type ToolGrant } from './types.js';

const LOOK_FOR_DUE_MS = 1000;

export type Automations = ReturnType<typeof createAutomations>;

export function createAutomations(parts: AutomationParts) {
  const runs = new Runs(parts);
  let looking: Periodic | undefined;
  return {
    runs,
    definitions: new Definitions(parts, runs),
    phases: new Phases(parts),
    start(): void {
      looking = periodically('Starting automations', LOOK_FOR_DUE_MS, parts.logger, () => startWhatIsDue(parts));
    },
    stop: async () => looking?.stop(),
  };
}
