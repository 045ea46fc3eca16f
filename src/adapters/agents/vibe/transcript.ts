import { type AgentEvent, NO_TOKENS } from '../../../contract/index.js';
import { count, object, parseObject, text } from '../json.js';
import type { RunReport } from '../output/run-report.js';
import { plus, RunningTotals } from '../output/tokens.js';
import { listUntrusted, readUntrusted } from '../untrusted-files.js';

const SESSIONS = '.vibe/logs/session';
const SESSIONS_LIMIT = 20;
const META_LIMIT_BYTES = 4 * 1024 * 1024;

/** Vibe prints no token counts, but keeps them in each session's `meta.json` as it works. */
export class VibeTranscript {
  private readonly totals = new RunningTotals();
  private version = '';

  constructor(
    private readonly home: string,
    private readonly report: RunReport,
    private readonly model: string,
  ) {}

  async read(): Promise<void> {
    let total = NO_TOKENS;
    for (const name of await listUntrusted(this.home, SESSIONS, SESSIONS_LIMIT)) {
      const meta = parseObject(
        (await readUntrusted(this.home, `${SESSIONS}/${name}/meta.json`, META_LIMIT_BYTES)) ?? '',
      );
      const { session_prompt_tokens, session_completion_tokens } = object(meta?.stats);
      this.report.session(text(meta?.session_id), this.model);
      const counts = { inputTokens: count(session_prompt_tokens), outputTokens: count(session_completion_tokens) };
      total = plus(total, { ...NO_TOKENS, ...counts });
    }
    const addition = this.totals.advance('', total);
    if (addition.inputTokens + addition.outputTokens > 0) this.version = `${total.inputTokens}/${total.outputTokens}`;
    this.report.use(addition, this.model);
  }

  async poll(): Promise<{ version: string; events: AgentEvent[] }> {
    await this.read();
    return { version: this.version, events: this.report.take() };
  }
}
