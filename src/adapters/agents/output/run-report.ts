import type { AgentEvent, Todo, TokenCounts } from '../../../contract/index.js';
import type { Exit } from '../../sandboxes/index.js';
import type { OutputParser } from '../driver.js';
import { type JsonObject, parseObject } from '../json.js';
import { classify, type FailureKind } from './classify.js';
import { resetTime } from './reset-time.js';

const TEXT_LIMIT = 200_000;
const MESSAGE_LIMIT = 4000;
const OPEN_TOOLS_LIMIT = 100;

/** Cuts between words, since half a secret would escape redaction. */
export function head(text: string, limit: number): string {
  if (text.length <= limit) return text;
  return `${text.slice(0, Math.max(0, text.lastIndexOf(' ', limit), text.lastIndexOf('\n', limit)))}…`;
}

/** The last whole lines that fit, or else the last whole words. */
export function tail(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const end = text.slice(-limit);
  const start = end.trimEnd().includes('\n') ? end.indexOf('\n') : end.search(/\s|$/);
  return end.slice(start + 1);
}

/** Collects one run's events, and decides from them how it ended. */
export class RunReport {
  summary = '';
  /** The CLI said that it finished. */
  finished = false;
  private failed = false;
  private sessionId = '';
  private diagnostics = '';
  private pending: AgentEvent[] = [];
  private readonly openTools = new Map<string, { name: string; input: string }>();

  constructor(
    private readonly title: string,
    private readonly zone?: string,
  ) {}

  get hasOpenTools(): boolean {
    return this.openTools.size > 0;
  }

  emit(event: AgentEvent): void {
    this.pending.push(event);
  }

  take(): AgentEvent[] {
    return this.pending.splice(0);
  }

  session(sessionId: string, model = ''): void {
    if (!sessionId || this.sessionId) return;
    this.sessionId = sessionId;
    this.emit({ type: 'session', sessionId, ...(model && { model }) });
  }

  /** A whole message of the agent's. */
  say(text: string): void {
    if (text) this.emit({ type: 'text', text });
    this.summarize(text);
  }

  summarize(text: string): void {
    if (text.trim()) this.summary = head(text.trim(), TEXT_LIMIT);
  }

  startTool(id: string, name: string, input: string): void {
    if (this.openTools.has(id)) return;
    const [oldest] = this.openTools.keys();
    if (oldest !== undefined && this.openTools.size >= OPEN_TOOLS_LIMIT) this.endTool(oldest, '', false);
    const call = { name, input: head(input, TEXT_LIMIT) };
    this.openTools.set(id, call);
    this.emit({ type: 'tool_start', id, ...call });
  }

  endTool(id: string, output: string, failed: boolean): void {
    const call = this.openTools.get(id);
    this.openTools.delete(id);
    if (call) this.emit({ type: 'tool_end', id, ...call, output, failed });
  }

  setTodos(todos: Todo[] | null): void {
    if (todos)
      this.emit({ type: 'todos', todos: todos.map((todo) => ({ ...todo, text: head(todo.text, MESSAGE_LIMIT) })) });
  }

  use(tokens: TokenCounts, model = ''): void {
    if (Object.values(tokens).some(Boolean)) this.emit({ type: 'usage', tokens, ...(model && { model }) });
  }

  /** Trouble that the CLI may yet get over. */
  notice(message: string, kind: FailureKind = classify(message)): void {
    const cause = kind === 'limit' ? 'transient' : kind;
    this.emit({ type: 'error', message: head(message, MESSAGE_LIMIT), cause, fatal: false });
  }

  /** Only the first failure counts: later ones are its echoes. */
  fail(reason: string, kind: FailureKind = classify(reason), resetsAt: number | null = null): void {
    if (this.failed) return;
    this.failed = true;
    const message = head(reason.trim(), MESSAGE_LIMIT) || `${this.title} failed without saying why.`;
    if (kind !== 'limit') this.emit({ type: 'error', message, cause: kind, fatal: true });
    else this.emit({ type: 'limit', message, resetsAt: resetsAt ?? resetTime(message, Date.now(), this.zone) });
  }

  /** Output that may explain a failure for which the CLI gives no reason. */
  remember(line: string): void {
    this.diagnostics = tail(`${this.diagnostics}${head(line, 1000)}\n`, 2000);
  }

  end(exit: Exit): AgentEvent[] {
    if (exit.code !== 0 || !this.finished) {
      const said = this.diagnostics.trim();
      this.fail(`${this.title} ${describeExit(exit)}${said ? `: ${said}` : '.'}`, 'other');
    }
    this.emit({ type: 'result', succeeded: !this.failed, summary: this.summary });
    return this.take();
  }
}

function describeExit({ code, signal, outOfMemory }: Exit): string {
  if (outOfMemory) return 'ran out of memory';
  if (code === null) return `was ended by ${signal ?? 'a signal'}`;
  return code === 0 ? 'stopped before it had finished' : `exited with status ${code}`;
}

export interface RecordReader {
  record(record: JsonObject): void;
  /** The id of the tool call whose end this was, given the start of a line that was cut. */
  toolOfCutLine?(start: string): string | undefined;
  stderr?(line: string): void;
  /** The agent's last turn has ended, and no other has begun. */
  hasAnswered?: boolean;
  end?(exit: Exit): void | Promise<void>;
}

/** The parser of a CLI that prints one JSON object a line. */
export function jsonLinesParser(report: RunReport, reader: RecordReader): OutputParser {
  return {
    stdout(line) {
      const record = parseObject(line);
      if (record) reader.record(record);
      else if (line.startsWith('{')) {
        report.notice('A line of output was too long or incomplete, and is left out.', 'other');
        report.endTool(reader.toolOfCutLine?.(line.slice(0, 1000)) ?? '', '', false);
      } else if (line.trim()) {
        report.remember(line);
        report.notice(line, 'other');
      }
      return report.take();
    },
    stderr(line) {
      if (line.trim()) report.remember(line);
      reader.stderr?.(line);
      return report.take();
    },
    isIdle: () => reader.hasAnswered === true && !report.hasOpenTools,
    async end(exit) {
      await reader.end?.(exit);
      return report.end(exit);
    },
  };
}
