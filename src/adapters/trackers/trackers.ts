import { PullwrightError } from '../../contract/index.js';
import type { Environment, Logger } from '../../platform/config/index.js';
import type { Tracker } from './types.js';

export interface TrackerContext {
  environment: Environment;
  logger: Logger;
}

/** One kind of tracker that is no forge. Making it sends nothing. */
export interface TrackerAdapter {
  /** `project` is the tracker's own name for a list of issues. */
  open(project: string): Tracker;
}

export type TrackerRegistry = Record<string, (context: TrackerContext) => TrackerAdapter>;

export interface Trackers {
  open(address: { kind: string; project: string }): Tracker;
}

/** GitHub and Gitea need no line here: each brings its tracker with its forge. */
const registry: TrackerRegistry = {};

export function createTrackers(context: TrackerContext, more: TrackerRegistry = {}): Trackers {
  const adapters = new Map(Object.entries({ ...registry, ...more }).map(([kind, create]) => [kind, create(context)]));
  return {
    open({ kind, project }) {
      const adapter = adapters.get(kind);
      if (adapter) return adapter.open(project);
      throw new PullwrightError('invalid_config', `There is no tracker called "${kind}" in this release.`);
    },
  };
}
