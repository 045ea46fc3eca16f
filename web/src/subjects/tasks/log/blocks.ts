import stripAnsi from 'strip-ansi';
import type { LogEntry } from '../../../contract';

/** The browser lays out only the blocks in view, so none may be long. */
const MAX_JOINED = 8000;

export interface Block extends LogEntry {
  /** Of a tool call. */
  result?: LogEntry;
}

/** Joins runs of plain entries, and gives each tool's result to its call where no other call can be meant. */
export function toBlocks(entries: readonly LogEntry[]): Block[] {
  const blocks: Block[] = [];
  let unanswered = 0;
  for (const coloured of entries) {
    const entry = { ...coloured, text: stripAnsi(coloured.text) };
    const last = blocks.at(-1);
    const isTool = entry.kind === 'tool_start' || entry.kind === 'tool_end';
    if (entry.kind === 'tool_end' && last?.kind === 'tool_start' && last.tool === entry.tool && unanswered === 1) {
      last.result = entry;
    } else if (!isTool && last?.kind === entry.kind && last.text.length + entry.text.length < MAX_JOINED) {
      last.text += `\n${entry.text}`;
    } else {
      blocks.push(entry);
    }
    if (isTool) unanswered = Math.max(0, unanswered + (entry.kind === 'tool_start' ? 1 : -1));
  }
  return blocks;
}
