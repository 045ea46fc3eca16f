import { say } from './terminal.js';

/**
 * Aborted by Ctrl-C, `kill` or a closed terminal. Later signals do nothing: npm passes on a Ctrl-C that we also get
 * from the terminal, and leaving at the second would lose the work that is being saved.
 */
export function stopSignal(notice: string): AbortSignal {
  const controller = new AbortController();
  controller.signal.addEventListener('abort', () => say(notice, 'yellow'));
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}
