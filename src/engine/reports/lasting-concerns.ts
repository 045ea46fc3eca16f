import { type Concern, isLasting } from '../../contract/index.js';
import { type Task, type Tasks, tasksOfPull } from '../tasks/index.js';

/**
 * What a new commit on this branch inherits from ours before it, however clean its own proof is. `revertedBy` gives the
 * commit that a task undoes.
 */
export async function lastingConcerns(
  tasks: Tasks,
  task: Task,
  branch: string,
  revertedBy: (task: Task) => string | null,
): Promise<Concern[]> {
  const related = (await tasks.list({ correlationId: task.correlationId })).filter((each) => each.branch === branch);
  const number = task.targetPullNumber ?? related.find(({ pullRequest }) => pullRequest)?.pullRequest?.number;
  const history = number === undefined ? related : await tasksOfPull(tasks, task.repositoryId, number);
  const pushed = history.filter(({ commit }) => commit !== null);
  const undone = [...pushed, task].map(revertedBy);
  return pushed.flatMap(({ commit, concerns }) => (undone.includes(commit) ? [] : concerns.filter(isLasting)));
}

export type LastingConcerns = (task: Task, branch: string) => Promise<Concern[]>;
