import { issueNumberOf, PullwrightError } from '../../../contract/index.js';
import type { AssignEvent, Discussions, Issue, Tracker } from '../../trackers/index.js';

/** GitHub and Gitea number issues and pull requests together, and talk on both through the same paths. */
export interface NumberedIssues
  extends Discussions<number>,
    Pick<Tracker, 'labelledIssues' | 'changedIssues' | 'editedByOutsiderSince' | 'ensureIssue' | 'ensureLabel'> {
  assignEvents(number: number): Promise<AssignEvent[]>;
  issue(number: number): Promise<Issue | null>;
  closeIssue(number: number): Promise<void>;
  changeLabels(number: number, change: { add: string[]; remove: string[] }): Promise<void>;
}

function numberOf(key: string): number {
  const number = issueNumberOf(key);
  if (number !== null) return number;
  throw new PullwrightError('forge_not_found', `"${key}" is not the number of an issue.`);
}

export function asTracker(issues: NumberedIssues): Tracker {
  return {
    ...issues,
    // The forge's own probe has used the same credentials.
    async verify() {},
    issue: async (key) => (issueNumberOf(key) === null ? null : issues.issue(numberOf(key))),
    labelEvents: async (key) => issues.labelEvents(numberOf(key)),
    assignEvents: async (key) => issues.assignEvents(numberOf(key)),
    comments: async (key) => issues.comments(numberOf(key)),
    ensureComment: async (key, ...rest) => issues.ensureComment(numberOf(key), ...rest),
    react: async (key, ...rest) => issues.react(numberOf(key), ...rest),
    attachment: async (key, ...rest) => issues.attachment(numberOf(key), ...rest),
    closeIssue: async (key) => issues.closeIssue(numberOf(key)),
    changeLabels: async (key, change) => issues.changeLabels(numberOf(key), change),
  };
}

export function discussionsOf(issues: NumberedIssues): Discussions<number> {
  const { maxBodyLength, editIntervalMs, self, canWrite, labelEvents, comments, ensureComment, react } = issues;
  const { attachmentLinks, attachment } = issues;
  const limits = { maxBodyLength, editIntervalMs };
  return { ...limits, self, canWrite, labelEvents, comments, ensureComment, react, attachmentLinks, attachment };
}
