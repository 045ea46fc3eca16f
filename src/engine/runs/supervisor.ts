import type { Admission, ModelActivity, ModelCall, ModelMeter, ModelUpstream } from '../../adapters/gateway/index.js';
import type { Exit } from '../../adapters/sandboxes/index.js';
import type { AgentEvent } from '../../contract/index.js';
import type { AgentProfile } from '../../domain/agent-accounts/index.js';
import type { SettingValues } from '../../domain/settings/index.js';
import { describeExit } from './processes.js';
import { ProviderWatch } from './provider-watch.js';
import type { Spend } from './spend.js';
import type { RunEnding, StopRequest } from './types.js';
import { type Trip, Watchdog } from './watchdog.js';

export type StopCause =
  | { kind: 'deadline' }
  | { kind: 'watchdog'; trip: Trip }
  | { kind: 'cap'; message: string }
  | { kind: 'provider' }
  | { kind: 'asked'; ending: StopRequest }
  | { kind: 'fault'; error: unknown };

export interface SupervisedAgent extends Pick<AgentProfile, 'alias' | 'timeoutMs'> {
  model: string | null;
}

/** Sees all that an agent does, and decides when it must be stopped and how its run ended. */
export class Supervisor {
  private readonly provider = new ProviderWatch(Date.now);
  private readonly watchdog: Watchdog;
  private live: { deadline: number; stop(): void } | null = null;
  /** For a run that is metered from its events. The answer that reached the cap may be the last, so it may end. */
  private capReached: string | null = null;
  /** Spend is counted from the CLI's events unless it has been seen to call its model through the gateway. */
  private throughGateway = false;
  private inTool = false;
  private model: string | null;
  private succeeded = false;
  private idleSince: number | null = null;
  /** It had finished, and was stopped only for the background jobs that it waited on. */
  dismissed = false;
  /** As its driver says. Other CLIs tell of it themselves, and their last answer may be to a side request. */
  hidesCutAnswers = false;
  stopCause: StopCause | null = null;

  constructor(
    private readonly agent: SupervisedAgent,
    private readonly spend: Spend,
    settings: SettingValues,
  ) {
    this.model = agent.model;
    const thresholds = {
      stallMs: settings.agent_stall_timeout_ms,
      toolStallMs: settings.agent_tool_stall_timeout_ms,
      whitespace: settings.agent_degenerate_output_limit,
      loop: settings.agent_loop_limit,
    };
    this.watchdog = new Watchdog(thresholds, () => performance.now());
  }

  readonly meter: ModelMeter = { admit: (likely, upstream, signal) => this.admit(likely, upstream, signal) };

  started(stop: () => void): void {
    this.live = { deadline: performance.now() + this.agent.timeoutMs, stop };
    this.watchdog.activity();
  }

  exited(): void {
    this.live = null;
  }

  activity(): void {
    this.watchdog.activity();
  }

  /** Whitespace that no line end follows, which no parser gets to see. */
  blankOutput(text: string): void {
    this.watchdog.event({ type: 'text', text });
  }

  async events(events: AgentEvent[]): Promise<void> {
    for (const event of events) {
      this.idleSince = null;
      this.watchdog.event(event);
      if (event.type === 'text') {
        this.inTool = false;
        continue;
      }
      // What a CLI says while it is being stopped is a result of that, not a cause.
      if (!this.stopCause || this.stopCause.kind === 'provider') this.provider.event(event);
      if (event.type === 'session') this.model = event.model ?? this.model;
      if (event.type === 'result') this.succeeded = event.succeeded;
      if (event.type === 'usage' && !this.throughGateway) await this.chargeReported(event);
      if (event.type === 'tool_start' || event.type === 'tool_end') this.inTool = event.type === 'tool_start';
      const goesOn = this.inTool || event.type === 'tool_end';
      if (this.capReached && goesOn) this.stop({ kind: 'cap', message: this.capReached });
    }
    this.review();
  }

  /** Called on every piece of news, and by a timer for the lack of it. */
  review(): void {
    if (!this.live || this.stopCause) return;
    const now = performance.now();
    const trip = this.watchdog.check();
    if (now >= this.live.deadline) this.stop({ kind: 'deadline' });
    else if (this.provider.hopeless) this.stop({ kind: 'provider' });
    else if (trip) this.stop(this.causeOf(trip));
  }

  reviewIdleness(isIdle: boolean, graceMs: number): void {
    this.idleSince = isIdle ? (this.idleSince ?? performance.now()) : null;
    if (this.idleSince === null || !this.live || this.stopCause) return;
    // Its silence is no stall.
    this.watchdog.activity();
    if (performance.now() - this.idleSince < graceMs) return;
    this.dismissed = true;
    this.live.stop();
    this.live = null;
  }

  stopRequest(ending: StopRequest): void {
    this.stop({ kind: 'asked', ending });
  }

  /** Supervision itself failed, so the run cannot go on. */
  fail(error: unknown): void {
    this.stopCause = { kind: 'fault', error };
    this.live?.stop();
  }

  /** Before the parser has had its last word. */
  seemsFinished(exit: Exit): boolean {
    return exit.code === 0 && !this.stopCause && !this.provider.failed && !this.cutEnding();
  }

  ending(exit: Exit): RunEnding {
    const { alias, timeoutMs } = this.agent;
    const cause = this.stopCause;
    switch (cause?.kind) {
      case 'fault':
        throw cause.error;
      case 'asked':
        return cause.ending;
      case 'deadline': {
        const message = `The agent reached its time limit of ${timeoutMs} ms, and was stopped.`;
        return { kind: 'interrupted', reason: 'timed_out', message };
      }
      case 'watchdog':
        return { kind: 'interrupted', reason: cause.trip.reason, message: cause.trip.message };
      case 'cap':
        return { kind: 'interrupted', reason: 'cost_cap_exceeded', message: cause.message };
    }
    const cut = !cause && exit.code === 0 && this.cutEnding();
    if (cut) return cut;
    if (!cause && exit.code === 0 && this.succeeded) return { kind: 'finished' };
    if (!cause && exit.outOfMemory) {
      const message = `The agent ${alias} ran out of memory; raise AGENT_CONTAINER_MEMORY_LIMIT.`;
      return { kind: 'failed', cause: 'out_of_memory', message };
    }
    const error = this.provider.fatalError;
    if (error?.cause === 'max_turns') return { kind: 'interrupted', reason: 'max_turns', message: error.message };
    const message = `The agent ${alias} failed (${error?.message ?? `it ${describeExit(exit)}`}); see the task's log.`;
    return this.provider.ending(alias) ?? { kind: 'failed', cause: 'agent', message };
  }

  private cutEnding(): RunEnding | null {
    return this.hidesCutAnswers ? this.provider.cutEnding(this.agent.alias) : null;
  }

  /** A CLI that falls silent on a refusal has not stalled by its own fault. */
  private causeOf(trip: Trip): StopCause {
    const refused = trip.rule === 'inactivity' && this.provider.ending(this.agent.alias);
    return refused ? { kind: 'provider' } : { kind: 'watchdog', trip };
  }

  private stop(cause: StopCause): void {
    if (!this.live || this.stopCause) return;
    this.stopCause = cause;
    this.live.stop();
  }

  private async admit(likely: ModelCall, upstream: ModelUpstream, signal: AbortSignal): Promise<Admission | string> {
    const over = 'The agent is not running, so no model request is served.';
    if (!this.live || this.stopCause) return over;
    if (!upstream.forTools) {
      this.throughGateway = true;
      this.watchdog.modelCalled();
    }
    let tries = 0;
    const keepWaiting = () => {
      // An agent that we hold back has not stalled.
      if (tries++ > 0) this.watchdog.activity();
      return this.live !== null && !this.stopCause && !signal.aborted;
    };
    const fail = (error: unknown) => this.fail(error);
    const reservation = await this.spend.reserve(likely, keepWaiting).catch(fail);
    if (!reservation) return over;
    if (typeof reservation === 'string') {
      this.refuseForCap(reservation);
      return reservation;
    }
    return {
      charge: (call) => this.spend.charge(call, { reservation, byKey: upstream.forTools }).catch(fail),
      release: () => this.spend.release(reservation).catch(fail),
      observe: (activity) => (upstream.forTools ? undefined : this.observe(activity)),
    };
  }

  private observe(activity: ModelActivity): void {
    if (!this.live || this.stopCause) return;
    this.watchdog.model(activity);
    this.provider.model(activity);
    this.review();
  }

  /** Holds even if the CLI exits meanwhile: a run that was refused a request did not finish. */
  private refuseForCap(message: string): void {
    this.stopCause ??= { kind: 'cap', message };
    this.live?.stop();
  }

  private async chargeReported({ model, tokens }: Extract<AgentEvent, { type: 'usage' }>): Promise<void> {
    await this.spend.charge({ model: model ?? this.model, tokens });
    this.capReached ??= await this.spend.exhausted();
  }
}
