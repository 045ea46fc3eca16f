import { MAX_TODOS, type Todo } from '../../../contract/index.js';
import { type JsonObject, object, objects, text } from '../json.js';
import { todosOf } from '../output/todos.js';

/** Claude Code writes its whole list with `TodoWrite`, or one entry at a time with `TaskCreate` and `TaskUpdate`. */
export class ClaudeTodos {
  private readonly entries = new Map<string, JsonObject>();

  /** The list, if this call changes it. */
  afterCall(name: string, input: JsonObject): Todo[] | null {
    if (name === 'TodoWrite') return todosOf(objects(input.todos));
    const entry = name === 'TaskUpdate' && this.entries.get(text(input.taskId));
    if (!entry) return null;
    Object.assign(entry, { content: input.subject ?? entry.content, status: input.status ?? entry.status });
    return todosOf([...this.entries.values()]);
  }

  /** A new entry gets its id only in the result. */
  afterResult(result: JsonObject): Todo[] | null {
    const { id, subject } = object(result.task);
    if (!text(id) || !text(subject) || this.entries.has(text(id)) || this.entries.size >= MAX_TODOS) return null;
    this.entries.set(text(id), { content: subject });
    return todosOf([...this.entries.values()]);
  }
}
