import type { WorkDetail, WorkItem, WorkSummary } from '../../contract/index.js';
import { type Caller, canSee } from '../../domain/access/index.js';
import { remarkSchema } from '../../engine/conversation/index.js';
import { type Task, totalUsage } from '../../engine/tasks/index.js';
import { noSuchItem } from '../../engine/work-items/index.js';
import { remarksOf, revertOf, workOf } from '../../features/pull-requests/index.js';
import { actionsOf } from './actions.js';
import { type OverviewParts, type Piece, pieceOf, pullStateOf, subjectPathOf } from './piece.js';

/** An automation's run may span repositories, of which the caller sees only their own. */
export async function visiblePiece(parts: OverviewParts, caller: Caller, itemId: string): Promise<Piece> {
  const piece = await pieceOf(parts, itemId);
  const tasks = piece.tasks.filter(({ repositoryId }) => canSee(caller, repositoryId));
  if (canSee(caller, piece.head.repositoryId)) return { ...piece, tasks };
  if (!tasks[0]) throw noSuchItem(itemId);
  const repository = await parts.repos.get(tasks[0].repositoryId);
  return { ...piece, tasks, repository, head: { ...piece.head, repositoryId: repository.id } };
}

export function pieceSummary(piece: Piece): WorkSummary {
  const { head, tasks, items, repository } = piece;
  const pulls = new Map(tasks.flatMap(({ pullRequest }) => (pullRequest ? [[pullRequest.number, pullRequest]] : [])));
  const stateOf = (number: number) =>
    pullStateOf(items.find(({ kind, key }) => kind === 'pull_request' && key === String(number)));
  return {
    ...head,
    repository: repository.name,
    startedBy: tasks[0]?.startedBy ?? null,
    agent: tasks.findLast(({ agent }) => agent)?.agent ?? null,
    taskCount: tasks.length,
    pullRequests: [...pulls.values()].map((pull) => ({ ...pull, state: stateOf(pull.number) })),
    usage: totalUsage(tasks),
  };
}

export async function pieceDetail(parts: OverviewParts, caller: Caller, piece: Piece): Promise<WorkDetail> {
  const { db, workItems, messages, redactor } = parts;
  const { head, items, tasks } = piece;
  const link = (item: WorkItem) => ({
    id: item.id,
    kind: item.kind,
    title: item.title,
    state: item.state,
    reason: item.reason,
  });
  const originId = head.parentId ?? head.originId;
  const origin = originId ? await workItems.get(originId) : null;
  const results = [
    ...(head.kind === 'plan' ? await workItems.childrenOf(head.id) : []),
    ...(await workItems.madeBy(head.id)),
  ];
  const said = await messages.ofItems(items.map(({ id }) => id));
  const isOwn = head.ownerId === null || head.ownerId === caller.memberId;
  return {
    ...pieceSummary(piece),
    path: isOwn ? await subjectPathOf(db, head) : null,
    origin: origin && canSee(caller, origin.repositoryId) ? link(origin) : null,
    results: results.filter(({ repositoryId }) => canSee(caller, repositoryId)).map(link),
    children: await workItems.childrenOf(head.id),
    tasks: tasks.map((task) => ({
      ...task,
      role: roleOf(task),
      request: task.replacesTaskId ? null : redactor.redact(requestOf(task)) || null,
      revertedByTaskId: revertOf(tasks, task)?.id ?? null,
    })),
    messages: said
      .filter(({ fromAgent }) => !fromAgent)
      .map(({ id, taskId, author, body, at, url, isHeard }) => ({
        ...{ id, taskId, author, url, isHeard },
        body: redactor.redact(body),
        at: new Date(at).toISOString(),
      })),
    actions: caller.permissions.includes('tasks.run') ? actionsOf(piece) : [],
  };
}

/** What a person wrote to ask for it. Empty where the service worded it. */
export function requestOf(task: Task): string {
  const { request, mention } = task.input;
  const remarks = [...(mention ? [remarkSchema.parse(mention)] : []), ...remarksOf(task)];
  return [...(typeof request === 'string' ? [request] : []), ...remarks.map(({ body }) => body)].join('\n\n');
}

function roleOf(task: Task): WorkDetail['tasks'][number]['role'] {
  if (task.replacesTaskId) return 'retry';
  const kind = workOf(task)?.kind;
  if (kind === 'review' || task.jobType === 'processRaceReview') return 'review';
  if (kind === 'revert') return 'revert';
  if (kind === 'merge' || kind === 'update_branch') return 'merge';
  return kind ? 'follow_up' : 'attempt';
}
