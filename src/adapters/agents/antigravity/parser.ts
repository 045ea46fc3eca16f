import type { TokenCounts } from '../../../contract/index.js';
import type { OutputParser } from '../driver.js';
import { count, type JsonObject, object, parseObject, shown, text } from '../json.js';
import { classify } from '../output/classify.js';
import { jsonLinesParser, type RecordReader, RunReport } from '../output/run-report.js';
import { StreamedText } from '../output/streamed-text.js';
import { RunningTotals } from '../output/tokens.js';

const tokensOf = (usage: JsonObject): TokenCounts => ({
  inputTokens: count(usage.input_tokens),
  outputTokens: count(usage.output_tokens),
  cacheReadTokens: count(usage.cache_read_tokens),
  cacheWriteTokens: 0,
});

const errorText = (error: unknown) => text(error) || text(object(error).message) || text(object(error).short_error);
const words = (name: string) => name.toLowerCase().replace(/[^a-z\d]/g, '');

const UNKNOWN_MODEL = /invalid model selection/;
const MODEL_REMEDY = 'it may have been retired, so give the agent one that `agy models` lists.';

class AntigravityReader implements RecordReader {
  private readonly streamed: StreamedText;
  private readonly bySteps = new RunningTotals();
  private readonly wholeRun = new RunningTotals();
  private lastError = '';

  constructor(
    private readonly report: RunReport,
    private model: string,
  ) {
    this.streamed = new StreamedText(report);
  }

  record(record: JsonObject): void {
    if (record.event === 'init') this.init(text(record.conversation_id), text(object(record.init).model));
    else if (record.event === 'step_update') this.step(object(record.step_update));
    else if (record.event === 'result') this.result(object(record.result));
  }

  stderr(line: string): void {
    const said = /^(?:error:|AGY_ERROR:?)(.*)/i.exec(line)?.[1]?.trim();
    if (!said) return;
    const details = parseObject(said);
    this.lastError = details ? `${text(details.short_error)} ${text(details.message)}`.trim() || said : said;
    if (UNKNOWN_MODEL.test(said)) this.report.fail(`${this.lastError}; ${MODEL_REMEDY}`, 'other');
    else this.report.notice(this.lastError);
  }

  end(): void {
    this.streamed.flush();
    if (this.lastError && !this.report.finished) this.report.fail(this.lastError);
  }

  private init(conversation: string, model: string): void {
    // Some versions answer a name that they do not know with their default model.
    if (model && this.model && words(model) !== words(this.model)) {
      this.report.notice(`Antigravity uses ${model}, not ${this.model}; \`agy models\` lists its names.`, 'other');
      this.model = model;
    }
    this.model ||= model;
    this.report.session(conversation, this.model);
  }

  private step(step: JsonObject): void {
    const id = String(count(step.step_index));
    const isOver = step.state === 'DONE' || step.state === 'ERROR';
    if (step.step_type === 'agent_response') this.streamed.push(text(step.text_delta));
    if (isOver || step.step_type !== 'agent_response') this.streamed.flush();
    if (step.step_type === 'tool' || step.step_type === 'subagent') {
      const info = object(step.tool_info);
      this.report.startTool(id, text(step.tool_name) || text(info.name) || step.step_type, shown(info.parameters));
      if (isOver) this.report.endTool(id, text(info.output) || errorText(info.error), step.state === 'ERROR');
    }
    const addition = this.bySteps.advance(id, tokensOf(object(step.usage)));
    this.wholeRun.add('', addition);
    this.report.use(addition, this.model);
  }

  private result(result: JsonObject): void {
    this.streamed.flush();
    this.report.session(text(result.conversation_id), this.model);
    this.report.use(this.wholeRun.advance('', tokensOf(object(result.usage))), this.model);
    if (!this.report.summary) this.report.summarize(text(result.response));
    this.report.finished = text(result.status).toUpperCase() === 'SUCCESS';
    const reason = errorText(result.error);
    // Standard error may still bring the cause, so a vague reason waits for the end.
    if (!this.report.finished && classify(reason) !== 'other') this.report.fail(reason);
    this.lastError ||= reason;
  }
}

export function antigravityParser(model: string, zone?: string): OutputParser {
  const report = new RunReport('Antigravity', zone);
  return jsonLinesParser(report, new AntigravityReader(report, model));
}
