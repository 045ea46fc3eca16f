import type { Todo } from '../../../contract/index.js';
import { type JsonObject, text } from '../json.js';

/** From the form that Claude Code and OpenCode share. */
export function todosOf(items: JsonObject[]): Todo[] {
  return items
    .filter(({ status }) => status !== 'cancelled' && status !== 'deleted')
    .map(({ content, status }) => ({
      text: text(content),
      status: status === 'completed' || status === 'in_progress' ? status : 'pending',
    }));
}
