export { roomAt } from './disk-usage.js';
export { packSession, unpackSession } from './kept-session.js';
export { createRuns } from './runs.js';
export { withoutSetupChanges } from './setup-changes.js';
export type { StagedSetup } from './staged-setup.js';
export {
  type AgentRun,
  type AgentRunResult,
  ATTACHMENTS_DIR,
  type Budget,
  type CheckRun,
  type ChecksRun,
  type KeptSession,
  type LateChange,
  type RunContext,
  type RunEnding,
  type Runs,
  type SetupChanges,
  type StopRequest,
  type TestResult,
} from './types.js';
export { runsVariables } from './variables.js';
