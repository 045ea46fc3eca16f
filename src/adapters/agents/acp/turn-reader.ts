import { NO_TOKENS, type TokenCounts } from '../../../contract/index.js';
import { count, type JsonObject, object, objects, shown, text } from '../json.js';
import { classify } from '../output/classify.js';
import { head, type RunReport } from '../output/run-report.js';
import { StreamedText } from '../output/streamed-text.js';
import { todosOf } from '../output/todos.js';
import { beyond, plus } from '../output/tokens.js';
import type { Peer } from './peer.js';
import { ToolCalls } from './tool-calls.js';

const AUTH_REQUIRED = -32000;

/** Turns what an agent sends during one turn into events. */
export class TurnReader {
  private readonly said: StreamedText;
  private readonly tools: ToolCalls;
  private reported = NO_TOKENS;
  private hasActed = false;
  /** Of the text since the last tool call. */
  private lastPiece = '';
  /** Gemini CLI says `end_turn` even when its last try at an answer broke off too, or was empty. */
  private isRetrying = false;
  private hasSpokenSinceRetry = false;

  constructor(
    private readonly report: RunReport,
    private readonly peer: Peer,
  ) {
    this.said = new StreamedText(report);
    this.tools = new ToolCalls(report, peer.outputNoise);
  }

  update(update: JsonObject): void {
    const meta = object(update._meta);
    switch (update.sessionUpdate) {
      case 'agent_message_chunk': {
        const piece = text(object(update.content).text);
        this.hasActed ||= piece.trim() !== '';
        this.hasSpokenSinceRetry ||= piece.trim() !== '';
        this.lastPiece = piece || this.lastPiece;
        this.said.push(piece);
        // Qwen Code reports each answer's tokens here, and none at the end.
        if (meta.usage) this.use(tokensOf(object(meta.usage)));
        break;
      }
      case 'agent_thought_chunk':
        if (meta.retry === true) {
          this.isRetrying = true;
          this.hasSpokenSinceRetry = false;
        }
        this.flush();
        break;
      case 'usage_update':
        if (this.hasSpokenSinceRetry) this.isRetrying = false;
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.toolCall(update);
        break;
      case 'plan':
        this.flush();
        this.report.setTodos(todosOf(objects(update.entries)));
        break;
    }
  }

  toolCall(call: JsonObject): void {
    this.hasActed = true;
    this.isRetrying = false;
    this.lastPiece = '';
    this.flush();
    this.tools.update(call);
  }

  /** The answer to the prompt. */
  stop({ stopReason, usage }: JsonObject, wasCancelled: boolean): void {
    const { report } = this;
    const { title, errorAsText } = this.peer;
    const error = errorAsText?.exec(this.lastPiece);
    this.flush();
    this.use(beyond(tokensOf(object(usage)), this.reported));
    if (wasCancelled) return;
    switch (stopReason) {
      case 'end_turn':
        if (error) report.fail(this.lastPiece, classify(this.lastPiece, Number(error[1] ?? 0)));
        else if (this.isRetrying) report.fail(`${title} got no complete answer from its model.`, 'transient');
        else if (!this.hasActed) report.fail(`${title} ended its turn without a word or a tool call.`, 'other');
        else report.finished = true;
        break;
      case 'max_turn_requests':
        report.fail(`${title} reached its own limit of model requests, or found itself in a loop.`, 'max_turns');
        break;
      case 'max_tokens':
        report.fail(`${title} reached its model's limit of tokens.`, 'max_turns');
        break;
      case 'refusal':
        report.fail(`${title} refused to go on with the task.`, 'other');
        break;
      default:
        report.fail(`${title} stopped early, for the reason ${head(shown(stopReason ?? null), 100)}.`, 'other');
    }
  }

  /** An error in answer to any of our requests. */
  refused(method: string, { code, message, data }: JsonObject): void {
    this.flush();
    const reason = [text(message), shown(data ?? '')].filter(Boolean).join(': ');
    // Gemini CLI gives the provider's HTTP status as the code.
    const status = count(code) >= 400 && count(code) < 600 ? count(code) : 0;
    const kind = code === AUTH_REQUIRED && method !== 'session/prompt' ? 'credentials' : classify(reason, status);
    this.report.fail(`${this.peer.title} answered ${method} with an error: ${reason}`, kind);
  }

  flush(): void {
    this.said.flush();
  }

  private use(tokens: TokenCounts): void {
    this.reported = plus(this.reported, tokens);
    this.report.use(tokens);
  }
}

/** Agents differ in whether their input includes the cached tokens, which only the total tells. */
function tokensOf(usage: JsonObject): TokenCounts {
  const input = count(usage.inputTokens);
  const outputTokens = count(usage.outputTokens) + count(usage.thoughtTokens);
  const cacheReadTokens = count(usage.cachedReadTokens);
  const cacheWriteTokens = count(usage.cachedWriteTokens);
  const cached = cacheReadTokens + cacheWriteTokens;
  const total = count(usage.totalTokens);
  const includesCached = total > 0 && cached <= input && total < input + cached + outputTokens;
  return { inputTokens: includesCached ? input - cached : input, outputTokens, cacheReadTokens, cacheWriteTokens };
}
