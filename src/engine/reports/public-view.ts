import { withoutInvisibles } from '../../platform/markdown/index.js';
import type { Redactor } from '../../platform/secrets/index.js';
import type { Task } from '../tasks/index.js';

/** Redacted before it is cut or slugged: a changed secret would no longer be recognised. */
export function publicView(task: Task, redactor: Redactor): Task {
  const { error, notes, proof, concerns } = task;
  const title = withoutInvisibles(task.title);
  const summary = task.summary && withoutInvisibles(task.summary);
  return { ...task, ...redactor.redactDeep({ title, summary, error, notes, proof, concerns }) };
}
