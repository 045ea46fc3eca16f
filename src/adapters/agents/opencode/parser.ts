import type { OutputParser } from '../driver.js';
import { count, type JsonObject, object, objects, shown, text } from '../json.js';
import { classify } from '../output/classify.js';
import { jsonLinesParser, type RecordReader, RunReport } from '../output/run-report.js';
import { todosOf } from '../output/todos.js';

const EXHAUSTED = /FreeUsageLimitError|Free usage exceeded|usage limit (has been )?reached/i;

class OpenCodeReader implements RecordReader {
  constructor(
    private readonly report: RunReport,
    private readonly model: string,
  ) {}

  record(record: JsonObject): void {
    const part = object(record.part);
    this.report.session(text(record.sessionID), this.model);
    if (record.type === 'step_start') this.report.finished = false;
    else if (record.type === 'text') this.report.say(text(part.text));
    else if (record.type === 'tool_use') this.tool(part);
    else if (record.type === 'step_finish') this.stepFinish(part);
    else if (record.type === 'error') this.error(object(record.error));
  }

  /** At a usage limit the CLI waits in silence, and only its log says why. */
  stderr(line: string): void {
    const message = /\berror\.error="((?:[^"\\]|\\.)*)"/.exec(line.slice(0, 10_000))?.[1];
    if (message && EXHAUSTED.test(message)) this.report.fail(message, 'limit');
  }

  private tool(part: JsonObject): void {
    const state = object(part.state);
    const failed = state.status === 'error' || Boolean(object(state.metadata).exit);
    this.report.startTool(text(part.callID), text(part.tool), shown(state.input));
    if (part.tool === 'todowrite' && !failed) this.report.setTodos(todosOf(objects(object(state.input).todos)));
    this.report.endTool(text(part.callID), text(state.output) || text(state.error), failed);
  }

  private stepFinish(part: JsonObject): void {
    const tokens = object(part.tokens);
    const cache = object(tokens.cache);
    const counts = {
      inputTokens: count(tokens.input),
      outputTokens: count(tokens.output) + count(tokens.reasoning),
      cacheReadTokens: count(cache.read),
      cacheWriteTokens: count(cache.write),
    };
    this.report.use(counts, this.model);
    // There is no final event, and a run that stops at a refused tool call exits 0 too.
    this.report.finished = part.reason === 'stop';
  }

  private error(error: JsonObject): void {
    const data = object(error.data);
    const message = text(data.message) || text(error.name);
    const kind = error.name === 'ProviderAuthError' ? 'credentials' : classify(message, count(data.statusCode));
    const waitSeconds = Number(object(data.responseHeaders)['retry-after']);
    const resetsAt = waitSeconds > 0 ? Date.now() + waitSeconds * 1000 : null;
    this.report.fail(message, kind === 'other' && data.isRetryable === true ? 'transient' : kind, resetsAt);
  }
}

export function opencodeParser(model: string, zone?: string): OutputParser {
  const report = new RunReport('OpenCode', zone);
  return jsonLinesParser(report, new OpenCodeReader(report, model));
}
