import { marked, remember } from '../../forges/index.js';
import type { Tracker, TrackerAddress, User } from '../types.js';
import type { LinearApi } from './api.js';
import { closeIssue } from './close.js';
import { commentsOf } from './comments.js';
import { assignEventsOf, editorsSince, labelEventsOf, readHistory } from './history.js';
import { CLOSED_STATES, findIssue, listIssues, readIssue, toIssue } from './issues.js';
import { changeLabels, ensureLabel } from './labels.js';
import { isAllowed } from './people.js';
import { findScope } from './scope.js';
import { uploadsOf } from './uploads.js';
import { MAX_BODY_LENGTH, markerIn, toUser, USER, type WireUser } from './wire.js';

/** An edit takes two requests, and a key has a few thousand an hour. */
const EDIT_INTERVAL_MS = 15_000;
/** How far Linear's clock may be behind ours when we look for an issue that we created. */
const CLOCK_SLACK_MS = 3_600_000;

const VIEWER = `query Viewer { viewer ${USER} }`;
const CREATE = `mutation CreateIssue($input: IssueCreateInput!) {
  issueCreate(input: $input) { success issue { identifier } }
}`;
/** Linear updates the attachment that has the same address, so this is safe to repeat. */
const ATTACH = 'mutation Attach($input: AttachmentCreateInput!) { attachmentCreate(input: $input) { success } }';

const atOrAfter = (time: number) => ({ gte: new Date(Math.max(0, time)).toISOString() });

export function linearTracker(api: LinearApi, { project, allowed }: TrackerAddress): Tracker {
  const scope = remember(() => findScope(api, project));
  const self = remember(async () => toUser((await api.request<{ viewer: WireUser }>(VIEWER)).viewer) as User);
  const list = async (conditions: object) => listIssues(api, await scope(), conditions);
  // Our own label counts, as on a forge: an import labels the issues that it creates.
  const canWrite = async ({ id }: User) => id === (await self()).id || isAllowed(api, allowed, id);

  return {
    maxBodyLength: MAX_BODY_LENGTH,
    editIntervalMs: EDIT_INTERVAL_MS,
    historyGap: 'Linear does not record who changes an issue in its first three minutes, so wait until those are over.',
    ...commentsOf(api, self),
    ...uploadsOf(api),
    self,
    canWrite,
    verify: async () => void (await findScope(api, project)),

    async labelledIssues(label) {
      const labels = { some: { name: { eqIgnoreCase: label } } };
      return (await list({ labels, state: { type: { nin: CLOSED_STATES } } })).map(toIssue).filter(({ open }) => open);
    },
    async changedIssues(since) {
      const or = [{ updatedAt: atOrAfter(since) }, { comments: { some: { createdAt: atOrAfter(since) } } }];
      return (await list({ or })).map(toIssue);
    },
    async issue(key) {
      const issue = await findIssue(api, await scope(), key);
      return issue && toIssue(issue);
    },

    labelEvents: async (key) => labelEventsOf(await readHistory(api, key), Date.now()),
    assignEvents: async (key) => assignEventsOf(await readHistory(api, key), Date.now()),
    async editedByOutsiderSince({ key }, since) {
      const editors = editorsSince(await readHistory(api, key), since);
      for (const editor of new Map(editors.map((user) => [user?.id, user])).values()) {
        if (!editor || !(await canWrite(editor))) return true;
      }
      return false;
    },

    ensureIssue: (marker, { title, body, labels }, firstTriedAt) =>
      api.inTurn(`issue ${project} ${marker}`, async () => {
        const creator = { id: { eq: (await self()).id } };
        const ours = await list({ creator, createdAt: atOrAfter(firstTriedAt - CLOCK_SLACK_MS) });
        const earlier = ours.find(({ description }) => markerIn(description) === marker);
        if (earlier) return toIssue(earlier);
        const { teamId, projectId } = await scope();
        const labelIds = [];
        for (const name of labels) labelIds.push(await ensureLabel(api, teamId, name));
        const input = { teamId, projectId, title, description: marked(marker, body, MAX_BODY_LENGTH), labelIds };
        const { issue } = await api.change<{ issue: { identifier: string } }>(CREATE, { input });
        return toIssue(await readIssue(api, issue.identifier));
      }),
    closeIssue: (key) => closeIssue(api, key),
    async ensureLabel(name, { color, description }) {
      await ensureLabel(api, (await scope()).teamId, name, { color: color.replace(/^#?/, '#'), description });
    },
    changeLabels: (key, change) => changeLabels(api, key, change),
    async ensureLink(key, link) {
      await api.change(ATTACH, { input: { issueId: key, ...link } });
    },
  };
}
