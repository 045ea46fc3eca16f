import { type JsonObject, object, objects, shown, text } from '../json.js';
import type { RunReport } from '../output/run-report.js';

const MAX_OPEN_CALLS = 100;
const MAX_FIELD_CHARS = 200_000;

interface Call {
  name: string;
  title: string;
  input: string;
  output: string;
}

/** Joins the protocol's partial updates of a tool call into one start and one end. */
export class ToolCalls {
  private readonly open = new Map<string, Call>();
  private lastEnded = '';

  constructor(
    private readonly report: RunReport,
    private readonly noise?: RegExp,
  ) {}

  /** Some agents send only updates, so any of them may be the first news of a call. */
  update(update: JsonObject): void {
    const id = text(update.toolCallId).slice(0, 500);
    const isUpdate = update.sessionUpdate === 'tool_call_update';
    if (!id || (isUpdate && id === this.lastEnded)) return;
    const known = this.open.get(id);
    const call = {
      name: known?.name || text(update.name) || text(object(update._meta).toolName) || text(update.kind),
      title: text(update.title) || known?.title || '',
      input: inputOf(update.rawInput) || known?.input || '',
      // What a pending call shows is what it will do.
      output: update.status === 'pending' ? '' : outputOf(update) || known?.output || '',
    };
    const { status = 'pending' } = update;
    // Arguments that are still streaming would make different calls look like a loop.
    const awaitsInput = status === 'pending' && !call.input && update.rawInput !== undefined;
    if (!awaitsInput) this.report.startTool(id, call.name || 'tool', call.input || call.title);
    const hasEnded = status === 'completed' || status === 'failed';
    this.lastEnded = hasEnded ? id : this.lastEnded === id ? '' : this.lastEnded;
    if (hasEnded) this.end(id, call.output, status === 'failed');
    else this.remember(id, call);
  }

  private end(id: string, output: string, failed: boolean): void {
    this.open.delete(id);
    this.report.endTool(id, this.noise ? output.replace(this.noise, '') : output, failed);
  }

  private remember(id: string, call: Call): void {
    // Left out whole, since half a secret would escape redaction.
    this.open.set(id, call.output.length > MAX_FIELD_CHARS ? { ...call, output: '' } : call);
    const [oldest] = this.open.keys();
    if (oldest !== undefined && this.open.size > MAX_OPEN_CALLS) this.open.delete(oldest);
  }
}

function inputOf(input: unknown): string {
  const whole = text(object(input).command) || shown(input ?? '');
  return whole === '{}' ? '' : whole;
}

function outputOf({ content, rawOutput }: JsonObject): string {
  const parts = objects(content).map((part) =>
    part.type === 'diff' ? `${text(part.path)}\n${text(part.newText)}` : text(object(part.content).text),
  );
  return parts.filter(Boolean).join('\n') || shown(rawOutput ?? '');
}
