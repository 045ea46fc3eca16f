import { type AgentEvent, NO_TOKENS, type TokenCounts } from '../../../contract/index.js';
import { count, type JsonObject, object, objects, parseObject, text } from '../json.js';
import type { RunReport } from '../output/run-report.js';
import { plus, RunningTotals } from '../output/tokens.js';
import { listUntrusted, readUntrusted } from '../untrusted-files.js';

export const EXPORT_FOLDER = '.vibe/export';
const SESSIONS = '.vibe/logs/session';
const SESSIONS_LIMIT = 20;
const FILE_LIMIT_BYTES = 4 * 1024 * 1024;

/** Its count of the input includes what was cached. */
function tokensOf(input: unknown, output: unknown, cached: unknown): TokenCounts {
  const cacheReadTokens = Math.min(count(cached), count(input));
  return { ...NO_TOKENS, inputTokens: count(input) - cacheReadTokens, outputTokens: count(output), cacheReadTokens };
}

/**
 * Vibe prints no token counts. It writes them to `export.json` when it exits, and only its legacy harness also keeps
 * them in each session's `meta.json` as it works.
 */
export class VibeTranscript {
  private readonly totals = new RunningTotals();
  private version = '';

  constructor(
    private readonly home: string,
    private readonly report: RunReport,
    private readonly model: string,
  ) {}

  async read(): Promise<void> {
    const total = (await this.exported()) ?? (await this.ofSessions());
    const addition = this.totals.advance('', total);
    if (addition.inputTokens + addition.outputTokens > 0) this.version = `${total.inputTokens}/${total.outputTokens}`;
    this.report.use(addition, this.model);
  }

  async poll(): Promise<{ version: string; events: AgentEvent[] }> {
    await this.read();
    return { version: this.version, events: this.report.take() };
  }

  private async exported(): Promise<TokenCounts | null> {
    const run = await this.file(`${EXPORT_FOLDER}/export.json`);
    if (!run.usage) return null;
    this.report.session(text(run.session_id), this.model);
    // The run's own count leaves out its subagents.
    return [run, ...objects(run.subagents)]
      .map(({ usage }) => object(usage))
      .map((usage) => tokensOf(usage.input_tokens, usage.output_tokens, usage.cached_input_tokens))
      .reduce(plus);
  }

  private async ofSessions(): Promise<TokenCounts> {
    let total = NO_TOKENS;
    for (const name of await listUntrusted(this.home, SESSIONS, SESSIONS_LIMIT)) {
      const meta = await this.file(`${SESSIONS}/${name}/meta.json`);
      const { session_prompt_tokens, session_completion_tokens, session_cached_tokens } = object(meta.stats);
      this.report.session(text(meta.session_id), this.model);
      total = plus(total, tokensOf(session_prompt_tokens, session_completion_tokens, session_cached_tokens));
    }
    return total;
  }

  private async file(path: string): Promise<JsonObject> {
    return object(parseObject((await readUntrusted(this.home, path, FILE_LIMIT_BYTES)) ?? ''));
  }
}
