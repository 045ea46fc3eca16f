import type { Logger } from '../config/index.js';

export interface Periodic {
  /** Runs it as soon as the current run, if any, is over. */
  trigger(): void;
  stop(): Promise<void>;
}

/** Runs the work now and then again after each pause, never twice at once. A failure is logged and changes nothing. */
export function periodically(name: string, pauseMs: number, logger: Logger, work: () => Promise<void>): Periodic {
  let timer: NodeJS.Timeout | undefined;
  let running: Promise<void> | null = null;
  let wanted = false;
  let stopped = false;

  function trigger(): void {
    wanted = running !== null;
    if (stopped || running) return;
    clearTimeout(timer);
    running = work()
      .catch((error) => logger.error({ err: error }, `${name} failed, and will be tried again`))
      .finally(() => {
        running = null;
        if (wanted) trigger();
        else if (!stopped) timer = setTimeout(trigger, pauseMs);
      });
  }

  trigger();
  return {
    trigger,
    async stop() {
      stopped = true;
      clearTimeout(timer);
      await running;
    },
  };
}
