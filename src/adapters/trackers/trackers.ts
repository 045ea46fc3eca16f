import { PullwrightError } from '../../contract/index.js';
import { createLinear, linearVariables } from './linear/index.js';
import type { Tracker, TrackerAdapter, TrackerAddress, TrackerContext, TrackerWebhooks } from './types.js';

export type TrackerRegistry = Record<string, (context: TrackerContext) => TrackerAdapter>;

export interface Trackers {
  open(address: TrackerAddress): Tracker;
  /** Checks what an administrator typed, and gives it as the tracker spells it. */
  resolve(address: TrackerAddress): Promise<TrackerAddress>;
  /** By kind, of the trackers that have any. */
  readonly webhooks: Map<string, TrackerWebhooks>;
}

/** A forge needs no line here: it brings its own tracker. */
const registry: TrackerRegistry = { linear: createLinear };

export const trackerVariables = { ...linearVariables };

export function createTrackers(context: TrackerContext, more: TrackerRegistry = {}): Trackers {
  const adapters = new Map(Object.entries({ ...registry, ...more }).map(([kind, create]) => [kind, create(context)]));
  function adapterOf({ kind }: TrackerAddress, code: 'invalid_config' | 'invalid_input'): TrackerAdapter {
    const adapter = adapters.get(kind);
    if (adapter) return adapter;
    const known = [...adapters.keys()].join(', ');
    throw new PullwrightError(code, `There is no tracker called "${kind}" in this release; it has ${known}.`);
  }
  return {
    open: (address) => adapterOf(address, 'invalid_config').open(address),
    resolve: (address) => adapterOf(address, 'invalid_input').resolve(address),
    webhooks: new Map([...adapters].flatMap(([kind, { webhooks }]) => (webhooks ? [[kind, webhooks] as const] : []))),
  };
}
