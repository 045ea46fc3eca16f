import { attachedImages, outsiderOfIssue, type People } from '../../engine/intake/index.js';
import type { Assignment, JobContext, JobType } from '../../engine/pipeline/index.js';
import { askForProposal, branchName, readProposal } from '../../engine/reports/index.js';
import type { Task } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { paragraphs, plainLine } from '../../platform/markdown/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import { lastingConcerns, pullSerialKey } from '../pull-requests/index.js';
import { resultOf } from '../races/index.js';
import { type AnnounceParts, announce } from './announce.js';
import { inputOf } from './input.js';
import { openPullRequest, publicView, updateProof } from './pull-request.js';
import { type Request, readRequest } from './request.js';
import { askToFillTemplate } from './template.js';
import { currentWithdrawal } from './withdrawal.js';

const SUBJECT_LIMIT = 72;

interface IssueJobParts extends AnnounceParts {
  db: Database;
  people: People;
  redactor: Redactor;
}

/** Implements a labelled issue, or an instruction that was submitted directly. */
export function issueJob(parts: IssueJobParts): JobType {
  return {
    name: 'processGitHubIssue',
    replaceable: true,
    withdrawal: ({ task, forge }) => currentWithdrawal(task, forge),
    assign: (context) => assign(parts, context),
    announce: (trx, task) => announce(parts, trx, task),
  };
}

async function assign(parts: IssueJobParts, context: JobContext): Promise<Assignment> {
  const { people, redactor, db } = parts;
  const { forge, mirror } = context;
  const baseBranch = context.task.baseBranch ?? (await mirror.defaultBranch());
  const branch = context.task.branch ?? branchName(publicView(context.task, redactor));
  const { issueNumber } = context.task;
  const tracker = issueNumber === null ? null : forge.tracker;
  const issue = tracker && issueNumber !== null ? await tracker.issue(issueNumber) : null;
  // Read once, so that text and images agree, and only if an agent runs.
  let reading: Promise<Request> | undefined;
  const request = () => (reading ??= readRequest(context, issue, people));
  let opened = context.task.pullRequest;
  return {
    baseBranch,
    target: { kind: 'new_branch', branch },
    outsider: tracker && (await outsiderOfIssue(tracker, context.task, issue)),
    request: async () => (await request()).text,
    answerForm: async ({ baseCommit }) =>
      paragraphs(
        forge.pullRequests !== null && (await askToFillTemplate(mirror, baseCommit)),
        await askForProposal(mirror, baseCommit, { title: forge.pullRequests !== null }),
      ),
    async attachments() {
      return issueNumber === null ? [] : attachedImages(context, issueNumber, (await request()).posts);
    },
    earlierConcerns: (branch) => lastingConcerns(parts.tasks, context.task, branch),
    commitMessage: (task) => commitMessage(publicView(task, redactor)),
    async deliver(task) {
      const { race } = inputOf(task);
      const result = race ? await resultOf(db, race) : undefined;
      // The judge opens a race's pull request. Only a retry that continues the winner's branch has one to update.
      if (race && result?.branch !== task.branch) return {};
      if (opened) await updateProof(forge, opened.number, publicView(task, redactor));
      else opened = await openPullRequest(parts, forge, { ...task, baseBranch }, result?.report ?? null);
      return opened ? { pullRequest: opened, serialKey: pullSerialKey(task.repositoryId, opened.number) } : {};
    },
  };
}

function commitMessage({ title, summary, issueNumber }: Task): string {
  return paragraphs(
    readProposal(summary).commitMessage ?? (plainLine(title, SUBJECT_LIMIT) || 'Apply the requested change'),
    issueNumber !== null && `Refs #${issueNumber}`,
  );
}
