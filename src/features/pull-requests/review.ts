import type { ReviewDraft } from '../../adapters/forges/index.js';
import { remarksText } from '../../engine/conversation/index.js';
import { type JobContext, question } from '../../engine/pipeline/index.js';
import { agentAndModel } from '../../engine/reports/index.js';
import { MAX_SCORE, type ReviewAnswer, readReview, reviewPrompt } from '../../engine/reviews/index.js';
import type { Task } from '../../engine/tasks/index.js';
import { code, paragraphs, quote } from '../../platform/markdown/index.js';
import { discussionOf, purposeOf } from './background.js';
import { earlierTasks } from './history.js';
import { remarksOf } from './input.js';
import type { PullJobParts } from './parts.js';
import { findPlace } from './place.js';

const TEXT_LIMIT = 4000;

const MAX_PURPOSE_CHARS = 20_000;

export async function assignReview(parts: PullJobParts, context: JobContext) {
  const { tasks, redactor } = parts;
  const place = await findPlace(context, { pushes: false });
  const { pull, branch, baseBranch, remote } = place;
  const remarks = remarksOf(context.task);
  return question({
    baseBranch,
    at: { branch, remote },
    async request({ workspace, baseCommit, ...asking }) {
      const earlier = await earlierTasks(tasks, context.task);
      const { discussion, surroundings } = await discussionOf(parts, context, place, asking, earlier);
      return reviewPrompt(workspace, {
        base: baseCommit,
        head: workspace.base,
        purpose: asking.material.fitStart('purpose.md', await purposeOf(earlier, place), MAX_PURPOSE_CHARS),
        focus: asking.material.fitStart('request.md', await remarksText(remarks), MAX_PURPOSE_CHARS),
        background: paragraphs(discussion, surroundings),
      });
    },
    read: readReview,
    async deliver(review, task, { workspace }) {
      if (!pull || !review) return {};
      const draft = reviewDraft(task, redactor.redactDeep(review), workspace.base);
      await context.forge.pullRequests?.ensureReview(pull.number, `review-${task.lineageRootId}`, draft);
      return { pullRequest: { number: pull.number, url: pull.url } };
    },
  });
}

export function scoreLine({ score, findings }: ReviewAnswer): string {
  const count = findings.length === 1 ? '1 finding' : `${findings.length || 'no'} findings`;
  return `Score: **${score}/${MAX_SCORE}**, with ${count}.`;
}

function reviewDraft(task: Task, review: ReviewAnswer, commit: string): ReviewDraft {
  const findings = review.findings.map(({ path, line, severity, message }) => ({
    path: path.replace(/^\.\//, ''),
    line,
    body: paragraphs(`**${severity}**`, quote(message, TEXT_LIMIT)),
  }));
  return {
    commit,
    body: paragraphs(
      `## Review\n\n${scoreLine(review)} ${agentAndModel(task)}`,
      quote(review.summary, TEXT_LIMIT),
      ...findings.map(({ path, line, body }) => line === null && `${code(path)}: ${body}`),
    ),
    comments: findings.flatMap(({ line, ...finding }) => (line === null ? [] : { ...finding, line })),
  };
}
