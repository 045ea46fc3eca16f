import type { AssignEvent, Issue } from '../../trackers/index.js';
import { cut, markerOf } from '../rest/markers.js';
import type { NumberedIssues } from '../rest/numbered.js';
import { gitlabLabels, labelList, spellingsOf } from './labels.js';
import { gitlabDiscussions, notesOn } from './notes.js';
import type { Project } from './project.js';
import { MAX_TITLE_LENGTH, markedBodyOf } from './text.js';
import { toThread, toUser, UNRECORDED_MS, type WireIssue } from './wire.js';

const HOUR_MS = 3_600_000;
/**
 * The API tells of edits and assignments only in GitLab's own notes. An edit that ticks a box is recorded as that alone,
 * whatever else it changed. A clone or a move brings along the label events of an issue whose edits we may not see.
 */
const EDIT =
  /^(?:<\w+>)?(?:changed (?:the description|title)|marked the (?:checklist item|task)|(?:cloned|moved) from )/;
const ASSIGNMENT = /^assigned to (.*?)(?: and unassigned .*)?$/;

/** It changes once an hour, so that polls in between are the same, conditional, request. */
const hourBefore = (time: number) => new Date(Math.max(0, Math.floor(time / HOUR_MS) * HOUR_MS)).toISOString();

function toIssue(issue: WireIssue): Issue {
  return {
    ...toThread(issue),
    key: String(issue.iid),
    open: issue.state === 'opened',
    assignees: issue.assignees.flatMap((user) => toUser(user) ?? []),
    pullNumber: null,
    uploads: [],
  };
}

export function gitlabTracker(project: Project): NumberedIssues {
  const discussions = gitlabDiscussions(project, 'issues');
  const list = (filter: object) =>
    project.list<WireIssue>('/issues', { ...filter, order_by: 'created_at', sort: 'asc' });
  const records = async (iid: number) => (await notesOn(project, 'issues', iid)).filter(({ system }) => system);

  /** A merge request would tell a confidential issue to everyone who can see the project. */
  async function disclosable(issues: WireIssue[]): Promise<Issue[]> {
    const hides =
      issues.some(({ confidential }) => confidential) && (await project.settings()).visibility !== 'private';
    return issues.filter(({ confidential }) => !(hides && confidential)).map(toIssue);
  }

  return {
    ...discussions,
    ...gitlabLabels(project),
    async labelledIssues(label) {
      const found = new Map<number, WireIssue>();
      for (const spelling of await spellingsOf(project, label)) {
        // Checked again, because the filter reads "None" and "Any" as more than names.
        for (const issue of await list({ state: 'opened', labels: spelling }))
          if (issue.labels.includes(spelling)) found.set(issue.iid, issue);
      }
      return disclosable([...found.values()]);
    },
    changedIssues: async (since) => disclosable(await list({ updated_after: hourBefore(since - UNRECORDED_MS) })),
    async issue(iid) {
      const found = await project.find<WireIssue>('/issues/{iid}', { iid });
      return (found && (await disclosable([found]))[0]) ?? null;
    },
    async closeIssue(iid) {
      await project.write('PUT', '/issues/{iid}', { iid, state_event: 'close' });
    },
    async assignEvents(iid) {
      const events: AssignEvent[] = [];
      for (const { id, body, author, created_at } of await records(iid)) {
        for (const [, login = ''] of (ASSIGNMENT.exec(body)?.[1] ?? '').matchAll(/@([\w.-]+)/g)) {
          const assignee = await project.userNamed(login);
          events.push({ id: `${id}:${login}`, assignee, actor: toUser(author), at: Date.parse(created_at) });
        }
      }
      return events;
    },
    // Not only the author is in doubt: a Planner or Reporter may edit any issue, yet may not push.
    async editedByOutsiderSince(issue, since) {
      for (const { body, author, created_at } of await records(Number(issue.key))) {
        if (!EDIT.test(body) || Date.parse(created_at) < since) continue;
        const editor = toUser(author);
        if (!editor || !(await discussions.canWrite(editor))) return true;
      }
      return false;
    },
    ensureIssue: (marker, { title, body, labels }, firstTriedAt) =>
      project.withLock(`issue ${marker}`, async () => {
        const self = await project.self();
        // The hour's margin is for a forge whose clock is behind ours.
        const ours = await list({ author_id: self.id, updated_after: hourBefore(firstTriedAt - HOUR_MS) });
        const earlier = ours.find(({ description }) => markerOf(description) === marker);
        if (earlier) return toIssue(earlier);
        const draft = {
          title: cut(title, MAX_TITLE_LENGTH),
          description: markedBodyOf(marker, body),
          labels: (await labelList(project, labels)) || undefined,
        };
        return toIssue(await project.write('POST', '/issues', draft));
      }),
  };
}
