import { type AgentEvent, type LogEntry, MAX_TODOS } from '../../contract/index.js';
import { shorten, Tail, TextLog } from './output.js';
import type { AgentRun } from './types.js';

const MAX_SUMMARY = 90_000;
const MAX_TOOL_TEXT = 64_000;

/** Writes what an agent does to the task's log, redacted, and keeps its last words. */
export class Transcript {
  private readonly said = new Tail(MAX_SUMMARY);
  private readonly text: TextLog;
  readonly stderr: TextLog;
  private unwritten: string[] = [];
  private saidBefore = '';
  private answer = '';
  sessionId: string | null = null;

  constructor(private readonly run: Pick<AgentRun, 'redactor' | 'log' | 'onTodos'>) {
    this.text = new TextLog(run, 'text', this.said);
    this.stderr = new TextLog(run, 'stderr');
  }

  /** Texts are gathered until `write`, since a flood of short lines is costly to redact one by one. */
  event(event: AgentEvent): void {
    switch (event.type) {
      case 'text':
        this.unwritten.push(event.text);
        break;
      case 'tool_start':
        this.tool({ kind: 'tool_start', tool: event.name, text: event.input });
        break;
      case 'tool_end':
        this.tool({ kind: 'tool_end', tool: event.name, text: event.output, failed: event.failed });
        break;
      case 'limit':
      case 'error':
        this.write();
        this.entry({ kind: 'notice', text: event.message, failed: event.type === 'limit' || event.fatal });
        break;
      case 'session':
        this.sessionId = this.run.redactor.redact(event.sessionId).slice(0, 200);
        break;
      case 'result':
        this.answer = event.summary;
        break;
      case 'todos':
        this.run.onTodos?.(this.run.redactor.redactDeep(event.todos.slice(0, MAX_TODOS)));
        break;
      case 'usage':
        break;
    }
  }

  write(): void {
    if (this.unwritten.length > 0) this.text.pushMessage(this.unwritten.join(''));
    this.unwritten = [];
  }

  flush(): void {
    this.write();
    this.text.flush();
  }

  get summary(): string {
    // A parser cuts a long answer before anything has redacted it.
    if (this.said.isCut && this.said.text.trim()) return this.said.text.trim();
    const answer = shorten(this.run.redactor.redact(this.answer).trim(), MAX_SUMMARY);
    return answer || this.said.text.trim() || this.saidBefore;
  }

  private tool(entry: Omit<LogEntry, 'at'>): void {
    this.write();
    this.text.flush();
    this.saidBefore = this.said.text.trim() || this.saidBefore;
    this.said.clear();
    this.entry(entry);
  }

  private entry({ text, tool, ...entry }: Omit<LogEntry, 'at'>): void {
    const { redactor, log } = this.run;
    const name = tool === undefined ? {} : { tool: redactor.redact(tool).slice(0, 200) };
    log.write({ ...entry, ...name, text: shorten(redactor.redact(text), MAX_TOOL_TEXT) });
  }
}
