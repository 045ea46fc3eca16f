import type { TokenCounts } from '../../../contract/index.js';
import type { OutputParser } from '../driver.js';
import { contentText, count, type JsonObject, object, objects, shown, text } from '../json.js';
import { classify, type FailureKind } from '../output/classify.js';
import { jsonLinesParser, type RecordReader, RunReport } from '../output/run-report.js';
import { StreamedText } from '../output/streamed-text.js';
import { RunningTotals } from '../output/tokens.js';
import { ClaudeTodos } from './todos.js';

const ERROR_KINDS = new Map<unknown, FailureKind>([
  ['rate_limit', 'limit'],
  ['billing_error', 'credit'],
  ['authentication_failed', 'credentials'],
]);
/** A login is refreshed after the first refusal; left alone, the CLI repeats a refused key for three minutes. */
const REFUSALS_BEFORE_FAILING = 3;

const tokensOf = (usage: JsonObject): TokenCounts => ({
  inputTokens: count(usage.input_tokens),
  outputTokens: count(usage.output_tokens),
  cacheReadTokens: count(usage.cache_read_input_tokens),
  cacheWriteTokens: count(usage.cache_creation_input_tokens),
  cacheWrite1hTokens: count(object(usage.cache_creation).ephemeral_1h_input_tokens),
  webSearches: count(object(usage.server_tool_use).web_search_requests),
});

class ClaudeReader implements RecordReader {
  hasAnswered = false;
  private readonly streamed: StreamedText;
  private readonly byMessage = new RunningTotals();
  private readonly wholeRun = new RunningTotals();
  private readonly todos = new ClaudeTodos();
  private streaming: JsonObject = {};
  private model = '';
  private apiError: { message: string; kind: FailureKind | undefined } | null = null;
  private resetsAt: number | null = null;

  constructor(private readonly report: RunReport) {
    this.streamed = new StreamedText(report);
  }

  record(record: JsonObject): void {
    // The end of a background job starts another turn.
    if (/^(stream_event|assistant|user)$/.test(text(record.type)) || record.subtype === 'init')
      this.hasAnswered = false;
    if (record.type === 'system') this.system(record);
    else if (record.type === 'stream_event' && !record.parent_tool_use_id) this.streamEvent(object(record.event));
    else if (record.type === 'assistant') this.assistant(record);
    else if (record.type === 'user') this.toolResults(record);
    else if (record.type === 'result') this.result(record);
    else if (record.type === 'rate_limit_event') {
      const { status, resetsAt } = object(record.rate_limit_info);
      this.resetsAt = (status === 'rejected' && count(resetsAt) * 1000) || null;
    }
  }

  toolOfCutLine(start: string): string | undefined {
    return /"tool_use_id":"([^"]+)"/.exec(start)?.[1];
  }

  end(): void {
    this.streamed.flush();
    if (this.apiError) this.report.fail(this.apiError.message, this.apiError.kind, this.resetsAt);
  }

  private system(record: JsonObject): void {
    if (record.subtype === 'init') this.report.session(text(record.session_id), text(record.model));
    if (record.subtype !== 'api_retry') return;
    const status = count(record.error_status);
    if (status === 401 && count(record.attempt) >= REFUSALS_BEFORE_FAILING) {
      this.report.fail('The provider refused the key or login (status 401).', 'credentials');
    }
    const problem = status ? `answered with status ${status}` : 'could not be reached';
    this.report.notice(`The provider ${problem}; retry ${count(record.attempt)}.`);
  }

  private streamEvent(event: JsonObject): void {
    if (event.type === 'message_start') {
      this.streaming = object(event.message);
      this.meter(this.streaming, this.streaming.usage);
    } else if (event.type === 'message_delta') this.meter(this.streaming, event.usage);
    else if (event.type === 'content_block_delta') this.streamed.push(text(object(event.delta).text));
    else if (event.type === 'content_block_stop') this.streamed.flush();
  }

  private assistant(record: JsonObject): void {
    const message = object(record.message);
    const isMain = !record.parent_tool_use_id;
    if (record.error) {
      if (isMain) this.apiError = { message: contentText(message.content), kind: ERROR_KINDS.get(record.error) };
      return;
    }
    if (isMain) this.apiError = null;
    this.streamed.flush();
    this.meter(message, message.usage);
    for (const block of objects(message.content)) {
      if (block.type === 'tool_use') this.report.startTool(text(block.id), text(block.name), shown(block.input));
      if (block.type === 'tool_use' && isMain)
        this.report.setTodos(this.todos.afterCall(text(block.name), object(block.input)));
      if (block.type !== 'text' || !isMain) continue;
      if (message.id && message.id === this.streaming.id) this.report.summarize(text(block.text));
      else this.report.say(text(block.text));
    }
  }

  private toolResults(record: JsonObject): void {
    this.report.setTodos(this.todos.afterResult(object(record.tool_use_result)));
    for (const block of objects(object(record.message).content)) {
      if (block.type !== 'tool_result') continue;
      this.report.endTool(text(block.tool_use_id), contentText(block.content), block.is_error === true);
    }
  }

  private meter(message: JsonObject, usage: unknown): void {
    const addition = this.byMessage.advance(text(message.id), tokensOf(object(usage)));
    this.model = text(message.model) || this.model;
    this.wholeRun.add('', addition);
    this.report.use(addition, this.model);
  }

  private result(record: JsonObject): void {
    this.streamed.flush();
    this.report.use(this.wholeRun.advance('', tokensOf(object(record.usage))), this.model);
    const said = text(record.result) || (Array.isArray(record.errors) ? record.errors.map(text).join(' ') : '');
    if (record.subtype === 'error_max_turns') this.report.fail(said, 'max_turns');
    else if (/^Claude AI usage limit reached\|\d+$/.test(said)) this.report.fail(said, 'limit');
    // An API error has the subtype "success" too.
    else if (record.is_error || record.subtype !== 'success') {
      this.report.fail(said, this.apiError?.kind ?? classify(said, count(record.api_error_status)), this.resetsAt);
    } else {
      this.report.finished = true;
      this.hasAnswered = true;
      this.report.summarize(said);
    }
  }
}

export function claudeParser(zone?: string): OutputParser {
  const report = new RunReport('Claude Code', zone);
  return jsonLinesParser(report, new ClaudeReader(report));
}
