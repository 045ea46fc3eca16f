import type { AssignEvent, LabelEvent, User } from '../types.js';
import { type LinearApi, PAGE_INFO, type Page, present } from './api.js';
import { readIssue, type WireIssue } from './issues.js';
import { toUser, USER, type WireLabel, type WireUser } from './wire.js';

/** Linear may add a person's next changes to their last entry, which moves its `updatedAt`. */
interface Entry {
  id: string;
  createdAt: string;
  updatedAt: string;
  actor: WireUser | null;
  addedLabels: WireLabel[] | null;
  removedLabels: WireLabel[] | null;
  fromAssigneeId: string | null;
  toAssignee: WireUser | null;
  toTitle: string | null;
  updatedDescription: boolean | null;
  descriptionUpdatedBy: WireUser[] | null;
}

export interface History {
  issue: WireIssue;
  /** Oldest first. */
  entries: Entry[];
}

/** Linear counts changes in this time as part of an issue's creation, and keeps no history of them. */
const CREATION_MS = 3 * 60_000;
/** How long after a change its entry is taken to be there for certain. */
const HISTORY_LAG_MS = 10_000;
/** A comment may move its issue's `updatedAt` to a moment after its own time. */
const COMMENT_LAG_MS = 1000;

const HISTORY = `query History($id: String!, $first: Int, $after: String) {
  issue(id: $id) { history(first: $first, after: $after) {
    nodes {
      id createdAt updatedAt actor ${USER} addedLabels { id name } removedLabels { id name }
      fromAssigneeId toAssignee ${USER} toTitle updatedDescription descriptionUpdatedBy ${USER}
    }
    ${PAGE_INFO}
  } }
}`;

export async function readHistory(api: LinearApi, key: string): Promise<History> {
  // The issue is read first, so that a label which is added meanwhile is not seen without its entry.
  const issue = await readIssue(api, key);
  type Data = { issue: { history: Page<Entry> } | null };
  const entries = await api.all(HISTORY, { id: issue.id }, (data: Data) => present(data.issue, key).history);
  return { issue, entries: entries.sort((one, other) => Date.parse(one.createdAt) - Date.parse(other.createdAt)) };
}

const byCreator = (issue: WireIssue) => ({ actor: toUser(issue.creator), at: Date.parse(issue.createdAt) });
const byActor = (entry: Entry) => ({ actor: toUser(entry.actor), at: Date.parse(entry.createdAt) });

/** Whether what no entry explains came with the issue. Just after a later change, its entry may be yet to come. */
function isComplete({ createdAt, updatedAt }: WireIssue, now: number): boolean {
  const changedAt = Date.parse(updatedAt);
  return changedAt - Date.parse(createdAt) <= CREATION_MS || now - changedAt > HISTORY_LAG_MS;
}

/**
 * A label with no entry is given as the creator's. Someone else may have added it in the first minutes, so it starts
 * work only while `editorsSince` finds the issue unchanged.
 */
export function labelEventsOf({ issue, entries }: History, now: number): LabelEvent[] {
  const changes = entries.flatMap((entry) => [
    ...(entry.removedLabels ?? []).map((label) => ({ entry, label, added: false })),
    ...(entry.addedLabels ?? []).map((label) => ({ entry, label, added: true })),
  ]);
  const firstChangeOf = ({ id }: WireLabel) => changes.find(({ label }) => label.id === id);
  const original = [
    ...changes.filter((change) => !change.added && firstChangeOf(change.label) === change).map(({ label }) => label),
    ...issue.labels.nodes.filter((label) => !firstChangeOf(label) && isComplete(issue, now)),
  ];
  return [
    ...original.map(({ id, name }) => ({ id: `created:${id}`, label: name, added: true, ...byCreator(issue) })),
    ...changes.map(({ entry, label, added }) => ({
      id: `${entry.id}:${added ? 'added' : 'removed'}:${label.id}`,
      label: label.name,
      added,
      ...byActor(entry),
    })),
  ];
}

export function assignEventsOf({ issue, entries }: History, now: number): AssignEvent[] {
  const isOriginal = !entries.some((entry) => entry.toAssignee || entry.fromAssigneeId) && isComplete(issue, now);
  if (issue.assignee && isOriginal) {
    return [{ id: `created:${issue.assignee.id}`, assignee: toUser(issue.assignee), ...byCreator(issue) }];
  }
  return entries
    .filter((entry) => entry.toAssignee)
    .map((entry) => ({ id: `${entry.id}:assigned`, assignee: toUser(entry.toAssignee), ...byActor(entry) }));
}

/** Linear says only when the last change was, so any later one may hide one that has no entry. */
function mayHaveUnrecordedChange({ createdAt, updatedAt }: WireIssue, since: number): boolean {
  const created = Date.parse(createdAt);
  const unchangedUntil = since > created ? since + COMMENT_LAG_MS : created;
  return since < created + CREATION_MS && Date.parse(updatedAt) > unchangedUntil;
}

/** Who may have changed the title or the description at or after that time. Null is someone unknown. */
export function editorsSince({ issue, entries }: History, since: number): (User | null)[] {
  const recorded = entries
    .filter((entry) => Date.parse(entry.updatedAt) >= since)
    .flatMap(({ actor, toTitle, updatedDescription, descriptionUpdatedBy }) => [
      ...(toTitle ? [actor] : []),
      ...(descriptionUpdatedBy?.length ? descriptionUpdatedBy : updatedDescription ? [actor] : []),
    ]);
  return [...recorded, ...(mayHaveUnrecordedChange(issue, since) ? [null] : [])].map(toUser);
}
