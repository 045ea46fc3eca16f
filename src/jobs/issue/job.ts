import type { Assignment, JobContext, JobType } from '../../pipeline/index.js';
import type { Redactor } from '../../secrets/index.js';
import type { Task } from '../../tasks/index.js';
import { paragraphs, plainLine } from '../shared/markdown.js';
import type { People } from '../shared/people.js';
import { withoutInvisibles } from '../shared/visible-text.js';
import { type AnnounceParts, announce } from './announce.js';
import { branchName } from './branch.js';
import { isDraft, pullRequestBody, pullRequestTitle } from './pull-request.js';
import { requestText } from './request.js';
import { withdrawalReason } from './withdrawal.js';

const SUBJECT_LIMIT = 72;

interface IssueJobParts extends AnnounceParts {
  people: People;
  redactor: Redactor;
}

/** Implements a labelled issue, or an instruction that was submitted directly. */
export function issueJob(parts: IssueJobParts): JobType {
  return {
    name: 'processGitHubIssue',
    replaceable: true,
    async withdrawal({ task, forge: { tracker } }) {
      if (task.issueNumber === null || !tracker) return null;
      const issue = await tracker.issue(task.issueNumber);
      return withdrawalReason(task, issue, issue?.open ? await tracker.labelEvents(task.issueNumber) : []);
    },
    assign: (context) => assign(parts, context),
    announce: (trx, task) => announce(parts, trx, task),
  };
}

async function assign({ people, redactor, taskUrl }: IssueJobParts, context: JobContext): Promise<Assignment> {
  const { tracker, pullRequests } = context.forge;
  // Redacted before it is cut or slugged: a changed secret would no longer be recognised.
  const publicTitle = (task: Task) => ({ ...task, title: redactor.redact(withoutInvisibles(task.title)) });
  const baseBranch = context.task.baseBranch ?? (await context.mirror.defaultBranch());
  const branch = context.task.branch ?? branchName(publicTitle(context.task));
  return {
    baseBranch,
    target: { kind: 'new_branch', branch },
    request: () => requestText(context, people),
    commitMessage: (task) => commitMessage(publicTitle(task)),
    async deliver(task) {
      if (task.commit === null || !pullRequests || !tracker) return {};
      const { summary, error, notes, proof } = task;
      const shown = { ...publicTitle(task), ...redactor.redactDeep({ summary, error, notes, proof }) };
      const { number, url } = await pullRequests.ensure({
        headBranch: task.branch ?? branch,
        baseBranch,
        title: pullRequestTitle(shown),
        body: pullRequestBody(shown, taskUrl, tracker.maxBodyLength),
        draft: isDraft(task),
      });
      return { pullRequest: { number, url } };
    },
  };
}

function commitMessage({ title, incomplete, issueNumber }: Task): string {
  return paragraphs(
    plainLine(title, SUBJECT_LIMIT) || 'Apply the requested change',
    incomplete && 'Incomplete: the agent was stopped before it had finished.',
    issueNumber !== null && `Refs #${issueNumber}`,
  );
}
