import { Definitions } from './definitions.js';
import { automationRunKind } from './item.js';
import { Phases } from './phases.js';
import { Runs } from './runs.js';
import { slotTopic } from './slots.js';
import type { AutomationParts } from './types.js';

export type Automations = ReturnType<typeof createAutomations>;

export function createAutomations(parts: AutomationParts) {
  const runs = new Runs(parts);
  const phases = new Phases(parts);
  return {
    runs,
    phases,
    definitions: new Definitions(parts, runs),
    kind: automationRunKind(parts, phases),
    topic: slotTopic(parts),
  };
}
