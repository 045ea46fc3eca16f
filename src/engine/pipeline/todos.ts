import { MAX_TODO_LENGTH, type Todo } from '../../contract/index.js';
import { periodically } from '../../platform/async/index.js';
import { cut } from '../../platform/markdown/index.js';
import { redactKeys } from '../../platform/secrets/index.js';
import type { Execution } from './execution.js';

const SAVE_INTERVAL_MS = 500;

/** Runs the agent, and stores its to-do list as that changes: however often it does, twice a second at most. */
export async function withTodos<Result>(
  { lease, parts }: Execution,
  run: (onTodos: (todos: Todo[]) => void) => Promise<Result>,
): Promise<Result> {
  let unsaved: Todo[] | null = null;
  let saving: { stop(): Promise<void> } | undefined;
  async function save(): Promise<void> {
    const todos = unsaved;
    unsaved = null;
    if (!todos) return;
    for (const todo of todos) todo.text = cut(await redactKeys(todo.text), MAX_TODO_LENGTH);
    await lease.update({ todos });
  }
  try {
    return await run((todos) => {
      unsaved = todos;
      saving ??= periodically('Saving the to-do list', SAVE_INTERVAL_MS, parts.logger, save);
    });
  } finally {
    await saving?.stop();
    // The run's result must not be lost for the sake of the list.
    await save().catch((error) => parts.logger.warn({ err: error }, 'The to-do list was not stored'));
  }
}
