import { issueReference } from '../../contract/index.js';
import { outsiderOfIssue } from '../../engine/intake/index.js';
import { type Change, defineJob, type JobContext, type JobType } from '../../engine/pipeline/index.js';
import {
  askForProposal,
  branchName,
  type LastingConcerns,
  publicView,
  readProposal,
  type TaskUrl,
} from '../../engine/reports/index.js';
import { pullSerialKey, requireOpenPull, type Task } from '../../engine/tasks/index.js';
import { paragraphs, plainLine } from '../../platform/markdown/index.js';
import { type IssueIntakeParts, takeComments } from './comments.js';
import { ISSUE_JOB, issueInputSchema } from './input.js';
import { openPullRequest, updateProof } from './pull-request.js';
import { readRequest } from './request.js';
import { askToFillTemplate } from './template.js';
import { currentWithdrawal } from './withdrawal.js';

const SUBJECT_LIMIT = 72;

export interface IssueJobParts extends IssueIntakeParts {
  taskUrl: TaskUrl;
  lastingConcerns: LastingConcerns;
}

/** What a pull request says of a task's branch; null where the branch gets none. A race decides this for its tasks. */
export type PullRequestFor = (task: Task) => Promise<{ shown: Task; appendix: string | null } | null>;

/** Implements a labelled issue, or an instruction that was submitted directly. */
export function issueJob(parts: IssueJobParts, pullRequestFor: PullRequestFor): JobType {
  return defineJob({
    name: ISSUE_JOB,
    input: issueInputSchema,
    recovery: 'replace',
    withdrawal: ({ task, tracker }) => currentWithdrawal(task, tracker),
    assign: (context) => assignIssue(parts, context, pullRequestFor),
  });
}

export async function assignIssue(
  parts: IssueJobParts,
  context: JobContext,
  pullRequestFor: PullRequestFor,
): Promise<Change> {
  const { redactor } = parts;
  const { forge, mirror, repository } = context;
  const branch = context.task.branch ?? branchName(publicView(context.task, redactor));
  const { issueKey } = context.task;
  const tracker = issueKey === null ? null : context.tracker;
  const issue = tracker && issueKey !== null ? await tracker.issue(issueKey) : null;
  let opened = context.task.pullRequest;
  if (!opened) await requireOpenPull(parts.tasks, forge, context.task);
  return {
    target: { kind: 'new_branch', branch },
    outsider: tracker && (await outsiderOfIssue(tracker, context.task, issue)),
    request: (asking) => readRequest(parts, context, issue, asking),
    listen: async () => issue && takeComments(parts, repository, issue.key),
    answerForm: async ({ baseCommit }) =>
      paragraphs(
        forge.pullRequests !== null && (await askToFillTemplate(mirror, baseCommit)),
        await askForProposal(mirror, baseCommit, { title: forge.pullRequests !== null }),
      ),
    earlierConcerns: (branch) => parts.lastingConcerns(context.task, branch),
    commitMessage: (task) => commitMessage(publicView(task, redactor)),
    async deliver(task) {
      const wanted = await pullRequestFor(task);
      if (!wanted) return {};
      if (!opened) await requireOpenPull(parts.tasks, forge, { ...task, state: 'publishing' });
      if (opened) await updateProof(forge, opened.number, publicView(task, redactor));
      else opened = await openPullRequest(parts, forge, wanted.shown, wanted.appendix, issue?.url);
      return opened ? { pullRequest: opened, serialKey: pullSerialKey(task.repositoryId, opened.number) } : {};
    },
  };
}

function commitMessage({ title, summary, issueKey }: Task): string {
  return paragraphs(
    readProposal(summary).commitMessage ?? (plainLine(title, SUBJECT_LIMIT) || 'Apply the requested change'),
    issueKey !== null && `Refs ${issueReference(issueKey)}`,
  );
}
