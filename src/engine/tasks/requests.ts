import { createHash, randomUUID } from 'node:crypto';
import { type JobName, PullwrightError, sumCosts, type Usage, type WorkItemKind } from '../../contract/index.js';
import type { Database } from '../../platform/database/index.js';
import type { NewTask, Task, Tasks } from './types.js';

/** Work that someone asked for directly, with its agent, base and text already checked. */
export interface WorkRequest
  extends Pick<NewTask, 'repository' | 'title' | 'model' | 'baseBranch' | 'effort' | 'requestedBy'> {
  request: string;
  agent: string;
  maxCostUsd?: number | null;
  idempotencyKey?: string;
}

/** The first task of a plan or goal. The same key with the same request gives that task again. */
export async function createFirstTask(
  tasks: Tasks,
  trx: Database,
  { jobType, kind }: { jobType: JobName; kind: WorkItemKind },
  asked: WorkRequest,
) {
  const correlationId = randomUUID();
  const { request, maxCostUsd, idempotencyKey, repository, title, agent, model, baseBranch, effort, requestedBy } =
    asked;
  const digest = createHash('sha256')
    .update(JSON.stringify([repository.id, request, agent, model, baseBranch, effort, maxCostUsd || 0]))
    .digest('hex');
  const result = await tasks.create(
    {
      jobType,
      item: { kind, key: correlationId },
      correlationId,
      repository,
      title,
      agent,
      model,
      baseBranch,
      effort,
      requestedBy,
      input: { request, digest },
      overrides: maxCostUsd ? { maxCostUsd } : {},
      idempotencyKey: idempotencyKey && `${jobType}:${JSON.stringify([requestedBy, idempotencyKey])}`,
    },
    trx,
  );
  if (result.task.input.digest === digest) return result;
  throw new PullwrightError('conflict', 'That idempotency key was used for another request; send a new key.');
}

export function totalUsage(tasks: Pick<Task, 'usage'>[]): Usage {
  const usages = tasks.map(({ usage }) => usage);
  const sum = (field: 'inputTokens' | 'outputTokens') => usages.reduce((total, usage) => total + usage[field], 0);
  return { inputTokens: sum('inputTokens'), outputTokens: sum('outputTokens'), ...sumCosts(usages) };
}
