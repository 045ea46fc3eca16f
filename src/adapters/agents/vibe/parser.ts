import type { Exit } from '../../sandboxes/index.js';
import { lineDriver } from '../driver.js';
import { contentText, type JsonObject, object, objects, shown, text } from '../json.js';
import { head, jsonLinesParser, type RecordReader, RunReport } from '../output/run-report.js';
import type { Launch } from '../types.js';
import { VibeTranscript } from './transcript.js';

const STOP_EVENT = /^<vibe_stop_event>(.*?)<\/vibe_stop_event>/;

const STOPPED = /^Stopped: (\w+)\s*$/;
const TOO_OLD = /error: unrecognized arguments: --output-dir/;

/** Reads both of Vibe's output shapes: chat messages, and the later typed entries. */
class VibeReader implements RecordReader {
  private error = '';

  constructor(
    private readonly report: RunReport,
    private readonly transcript: VibeTranscript,
  ) {}

  record(record: JsonObject): void {
    this.report.session(text(record.sessionId));
    if (record.role === 'assistant') this.assistant(record);
    else if (record.role === 'tool') {
      const output = contentText(record.content);
      this.report.endTool(text(record.tool_call_id), output, output.startsWith('<tool_error>'));
    } else if (record.type === 'effect') {
      const state = object(record.state);
      const name = text(object(record.detail).toolName) || text(record.title);
      this.report.startTool(text(record.id), name, shown(record.detail));
      this.report.endTool(text(record.id), text(state.outputText), state.status !== 'completed');
      this.report.finished = false;
    } else if (record.type === 'notice' && record.level === 'error') this.report.notice(text(record.message));
  }

  stderr(line: string): void {
    if (TOO_OLD.test(line))
      this.report.fail('This Vibe is older than 2.26.1; run `uv tool upgrade mistral-vibe`.', 'other');
    // An error goes on over the following lines.
    if (!this.stopped(line) && (this.error || line.startsWith('Error:'))) {
      this.error = head(`${this.error}${line}\n`, 4000);
    }
  }

  async end(exit: Exit): Promise<void> {
    await this.transcript.read();
    if (this.error && exit.code !== 0) this.report.fail(this.error);
  }

  private assistant(message: JsonObject): void {
    const said = contentText(message.content);
    if (STOP_EVENT.test(said)) {
      this.report.finished = false;
      return;
    }
    this.report.say(said);
    const calls = objects(message.tool_calls);
    for (const { id, function: call } of calls) {
      this.report.startTool(text(id), text(object(call).name), shown(object(call).arguments));
    }
    // There is no final record: a run has finished when its last word asks for no tool.
    this.report.finished = calls.length === 0;
  }

  private stopped(line: string): boolean {
    const reason = STOP_EVENT.exec(line)?.[1] ?? STOPPED.exec(line)?.[0];
    if (reason) this.report.fail(reason, /turn.limit/i.test(reason) ? 'max_turns' : 'other');
    return Boolean(reason);
  }
}

export function vibeOutput(home: string, model: string): Pick<Launch, 'driver' | 'pollTranscript'> {
  const report = new RunReport('Vibe');
  const transcript = new VibeTranscript(home, report, model);
  return {
    // It reads its prompt from a file.
    driver: lineDriver('', jsonLinesParser(report, new VibeReader(report, transcript))),
    pollTranscript: () => transcript.poll(),
  };
}
