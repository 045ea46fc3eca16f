import { type Assessing, type Change, defineJob, type JobType, type Past } from '../../engine/pipeline/index.js';
import type { Tasks } from '../../engine/tasks/index.js';
import type { Database } from '../../platform/database/index.js';
import { cut } from '../../platform/markdown/index.js';
import { checkCommit } from './check-commit.js';
import { diffText, type Exam } from './exam.js';
import { judgeAttempt } from './judge.js';
import { nameOf } from './outcomes.js';
import { requestFor } from './request.js';
import { type AttemptResult, CHECK, keepStep, type StepInput, stepInputSchema } from './store.js';

const MAX_LISTED_TESTS = 20;
const MAX_STOP_CHARS = 200;

/** The branch's name says nothing of the commit, and is never pushed. */
const onThePast = (past: Past, rest: Pick<Change, 'request' | 'arrange'>): Change => ({
  ...rest,
  past,
  target: { kind: 'new_branch', branch: 'pullwright/replay' },
  commitMessage: ({ title }) => title,
  deliver: async () => ({}),
});

/** A replay repeats a lost task itself, from what is left of its own cap, so neither job is replaced. */
export function replayJobs({ db, tasks }: { db: Database; tasks: Tasks }): JobType[] {
  async function assessCommit(step: StepInput, assessing: Assessing) {
    const { workspace, task, redact } = assessing;
    const verdict = await checkCommit(assessing, step.commit);
    const exam = 'exam' in verdict ? verdict.exam : null;
    const reason = 'reason' in verdict ? redact(verdict.reason) : null;
    const found = {
      task_id: task.id,
      result: { reason, tests: exam?.fixed.slice(0, MAX_LISTED_TESTS).map((key) => nameOf(key, exam.commands)) ?? [] },
      diff: exam ? redact(await diffText(workspace, step.parent, step.commit)) : '',
      exam: exam && JSON.stringify(exam),
      cache_key: 'exam' in verdict || verdict.isLasting ? step.cacheKey : null,
    };
    return { summary: reason ?? 'The commit is usable', settle: (trx: Database) => keepStep(trx, step, found) };
  }

  async function assessAttempt(step: StepInput, assessing: Assessing) {
    const { workspace, task, stop, redact } = assessing;
    const problem = await judgeAttempt(assessing, await readExam(db, step));
    const finished = (await tasks.events(task.id)).findLast(({ type }) => type === 'agent.finished');
    const result: AttemptResult = {
      result: problem === null ? 'solved' : wasCutOff(assessing) ? 'cut_off' : 'unsolved',
      reason: problem && redact(stop ? `${problem} ${cut(stop.message, MAX_STOP_CHARS)}` : problem),
      seconds: finished ? Number(finished.data.durationMs) / 1000 : null,
    };
    const diff = redact(await diffText(workspace, step.parent, assessing.result));
    const found = { task_id: task.id, result, diff, exam: null, cache_key: null };
    return { summary: result.reason ?? 'Solved', settle: (trx: Database) => keepStep(trx, step, found) };
  }

  return [
    defineJob({
      name: 'processReplayCheck',
      input: stepInputSchema,
      recovery: 'fail',
      assign: async (_, step) =>
        onThePast(
          { commit: step.parent, isolated: false, assess: (assessing) => assessCommit(step, assessing) },
          { arrange: async () => ({ needsAgent: false }), request: async () => '' },
        ),
    }),
    defineJob({
      name: 'processReplayAttempt',
      input: stepInputSchema,
      recovery: 'fail',
      assign: async (context, step) =>
        onThePast(
          { commit: step.parent, isolated: true, assess: (assessing) => assessAttempt(step, assessing) },
          { request: () => requestFor(context, step.commit, step.parent) },
        ),
    }),
  ];
}

async function readExam(db: Database, { replayId, commit }: StepInput): Promise<Exam> {
  const { exam } = await db
    .selectFrom('replay_steps')
    .select('exam')
    .where((row) => row.and({ replay_id: replayId, commit_id: commit, entrant: CHECK }))
    .executeTakeFirstOrThrow();
  return JSON.parse(exam ?? '');
}

/** Using up what any task may spend is the agent's own failure. The end of the replay's or the day's money is not. */
function wasCutOff({ stop, task: { budgetUsd, overrides, usage } }: Assessing): boolean {
  const hadUsualCap = budgetUsd !== null && budgetUsd < (overrides.maxCostUsd ?? 0);
  return stop?.reason === 'cost_cap_exceeded' && !(hadUsualCap && (usage.costUsd ?? 0) >= budgetUsd);
}
