import { contentText, count, type JsonObject, object, shown, text } from '../json.js';
import { jsonLinesParser, type RecordReader, RunReport } from '../output/run-report.js';
import { RunningTotals } from '../output/tokens.js';
import type { OutputParser } from '../types.js';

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
  private readonly totals = new RunningTotals();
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
    else if (record.type === 'item.started') this.item(object(record.item), false);
    else if (record.type === 'item.completed') this.item(object(record.item), true);
    else if (record.type === 'turn.failed') report.fail(text(object(record.error).message) || this.lastError);
    else if (record.type === 'turn.completed') this.completed(object(record.usage));
    else if (record.type === 'error') {
      this.lastError = text(record.message);
      report.notice(this.lastError);
    }
  }

  toolOfCutLine(start: string): string | undefined {
    return /"item\.completed","item":\{"id":"([^"]+)"/.exec(start)?.[1];
  }

  end(): void {
    if (this.lastError && !this.report.finished) this.report.fail(this.lastError);
  }

  private item(item: JsonObject, done: boolean): void {
    if (item.type === 'error') return this.report.notice(text(item.message), 'other');
    this.lastError = '';
    if (item.type === 'agent_message' && done) this.report.say(text(item.text));
    const tool = toolOf(item);
    if (!tool) return;
    this.report.startTool(text(item.id), tool.name, tool.input);
    if (done) this.report.endTool(text(item.id), tool.output, item.status === 'failed' || item.status === 'declined');
  }

  private completed(usage: JsonObject): void {
    const cacheReadTokens = count(usage.cached_input_tokens);
    const cacheWriteTokens = count(usage.cache_write_input_tokens);
    const inputTokens = count(count(usage.input_tokens) - cacheReadTokens - cacheWriteTokens);
    const total = { inputTokens, outputTokens: count(usage.output_tokens), cacheReadTokens, cacheWriteTokens };
    this.report.use(this.totals.advance('', total), this.model);
    this.report.finished = true;
  }
}

export function codexParser(model: string | null, zone?: string): OutputParser {
  const report = new RunReport('Codex', zone);
  return jsonLinesParser(report, new CodexReader(report, model ?? ''));
}
