import type { TokenCounts } from '../../../contract/index.js';
import type { OutputParser } from '../driver.js';
import { contentText, count, type JsonObject, object, objects, shown, text } from '../json.js';
import { jsonLinesParser, type RecordReader, RunReport } from '../output/run-report.js';

/** Codex's events give tokens only at the very end, too late for a cap; with this filter it logs each answer's. */
export const USAGE_LOG_FILTER = 'codex_otel.trace_safe[{input_token_count}]=info';
const USAGE_LOG_LINE = /^\S+ +INFO codex_otel\.trace_safe: event\.name="codex\.sse_event" /;

/** Codex counts cached tokens as input too. */
function tokensOf(input: unknown, output: unknown, cacheRead: unknown, cacheWrite: unknown): TokenCounts {
  const cached = { cacheReadTokens: count(cacheRead), cacheWriteTokens: count(cacheWrite) };
  const inputTokens = count(count(input) - cached.cacheReadTokens - cached.cacheWriteTokens);
  return { inputTokens, outputTokens: count(output), ...cached };
}

function toolOf(item: JsonObject): { name: string; input: string; output: string } | null {
  switch (item.type) {
    case 'command_execution':
      return { name: 'shell', input: text(item.command), output: text(item.aggregated_output) };
    case 'file_change':
      // The event names the files but not the edits, so its id keeps two edits of one file from looking like a loop.
      return { name: 'apply_patch', input: shown(item.changes), output: `${text(item.id)} ${text(item.status)}` };
    case 'web_search':
      return { name: 'web_search', input: text(item.query), output: '' };
    case 'mcp_tool_call': {
      const output = contentText(object(item.result).content) || text(object(item.error).message);
      return { name: `${text(item.server)}.${text(item.tool)}`, input: shown(item.arguments), output };
    }
    default:
      return null;
  }
}

class CodexReader implements RecordReader {
  private finalUsage: JsonObject = {};
  private usageWasLogged = false;
  /** An `error` line may be a reconnect notice: it counts only if nothing follows it. */
  private lastError = '';

  constructor(
    private readonly report: RunReport,
    private readonly model: string,
  ) {}

  record(record: JsonObject): void {
    const { report } = this;
    if (record.type === 'thread.started') report.session(text(record.thread_id), this.model);
    else if (record.type === 'turn.started') report.finished = false;
    else if (record.type === 'item.started' || record.type === 'item.updated') this.item(object(record.item), false);
    else if (record.type === 'item.completed') this.item(object(record.item), true);
    else if (record.type === 'turn.failed') report.fail(text(object(record.error).message) || this.lastError);
    else if (record.type === 'turn.completed') {
      this.finalUsage = object(record.usage);
      report.finished = true;
    } else if (record.type === 'error') {
      this.lastError = text(record.message);
      report.notice(this.lastError);
    }
  }

  toolOfCutLine(start: string): string | undefined {
    return /"item\.completed","item":\{"id":"([^"]+)"/.exec(start)?.[1];
  }

  stderr(line: string): void {
    if (!USAGE_LOG_LINE.test(line)) return;
    const logged = (kind: string) => Number(new RegExp(` ${kind}_token_count=(\\d+)`).exec(line)?.[1]);
    const tokens = tokensOf(logged('input'), logged('output'), logged('cached'), logged('cache_write'));
    this.usageWasLogged = true;
    this.report.use(tokens, this.model || / model=(\S+)/.exec(line)?.[1]);
  }

  end(): void {
    const { input_tokens, output_tokens, cached_input_tokens, cache_write_input_tokens } = this.finalUsage;
    const total = tokensOf(input_tokens, output_tokens, cached_input_tokens, cache_write_input_tokens);
    if (!this.usageWasLogged) this.report.use(total, this.model);
    if (this.lastError && !this.report.finished) this.report.fail(this.lastError);
  }

  private item(item: JsonObject, done: boolean): void {
    if (item.type === 'error') this.report.notice(text(item.message), 'other');
    else this.lastError = '';
    if (item.type === 'agent_message' && done) this.report.say(text(item.text));
    if (item.type === 'todo_list') {
      this.report.setTodos(
        objects(item.items).map((todo) => ({
          text: text(todo.text),
          status: todo.completed ? 'completed' : 'pending',
        })),
      );
    }
    const tool = toolOf(item);
    if (!tool) return;
    this.report.startTool(text(item.id), tool.name, tool.input);
    if (done) this.report.endTool(text(item.id), tool.output, item.status === 'failed' || item.status === 'declined');
  }
}

export function codexParser(model: string | null, zone?: string): OutputParser {
  const report = new RunReport('Codex', zone);
  return jsonLinesParser(report, new CodexReader(report, model ?? ''));
}
