import type { Id, Issue, LabelEvent } from '../../adapters/trackers/index.js';
import type { Remark } from '../conversation/index.js';

/** Forges give times in whole seconds. */
export const FORGE_CLOCK_STEP_MS = 1000;

export function sameLabel(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}

export function hasLabel(issue: Pick<Issue, 'labels'>, name: string): boolean {
  return issue.labels.some((label) => sameLabel(label, name));
}

/** One time that a trigger label was put on an issue, or that something else asked for work as the label does. */
export interface Application {
  /** The comment that mentioned us. */
  mention?: Remark;
  /** Our account, where the issue was assigned to it. */
  assigneeId?: Id;
  /** As it is configured, whatever its letter case on the forge. */
  trigger: string;
  event: Pick<LabelEvent, 'id' | 'actor' | 'at'>;
}

/**
 * The applications that put the issue's present triggers there, oldest first. `complete` is false while the
 * timeline does not yet show one of them.
 */
export function currentApplications({ labels }: Pick<Issue, 'labels'>, events: LabelEvent[], triggers: string[]) {
  const present = triggers.filter((trigger) => labels.some((label) => sameLabel(label, trigger)));
  const applications = present.flatMap((trigger): Application[] => {
    const event = events.findLast(({ label }) => sameLabel(label, trigger));
    return event?.added ? [{ trigger, event }] : [];
  });
  const placeOf = ({ event }: Application) => events.findIndex(({ id }) => id === event.id);
  applications.sort((one, other) => placeOf(one) - placeOf(other));
  return { applications, complete: applications.length === present.length };
}
