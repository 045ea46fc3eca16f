import type { LogEntry, TaskEvent } from '../../contract/index.js';
import { eventText, logText } from './task-text.js';
import { oneLine, say } from './terminal.js';

const MAX_TEXT = 4000;

/** Shows a task's steps as they happen, on standard error. Long entries are cut: the task's log has them whole. */
export function liveProgress() {
  const startedAt = Date.now();
  return {
    onEvent(event: TaskEvent): void {
      const seconds = ((Date.now() - startedAt) / 1000).toFixed(1);
      say(`${seconds.padStart(6)}s  ${oneLine(eventText(event), MAX_TEXT)}`, 'cyan');
    },
    onLog(entry: LogEntry): void {
      if (entry.kind === 'tool_end' && !entry.failed) return;
      const text = logText(entry);
      const shown = entry.tool ? oneLine(text) : text.slice(0, MAX_TEXT) + (text.length > MAX_TEXT ? '…' : '');
      say(shown.replace(/^/gm, ' '.repeat(9)), entry.kind === 'text' ? undefined : 'dim');
    },
  };
}
