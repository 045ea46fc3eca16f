import { destination, type Logger, pino } from 'pino';
import type { Environment } from './environment.js';
import { variable } from './variables.js';

export type { Logger };

export const loggingVariables = {
  LOG_LEVEL: variable.choice(
    'How much the service logs, as JSON lines on standard error.',
    ['debug', 'info', 'warn', 'error', 'silent'],
    'info',
  ),
};

export function createLogger(environment: Environment, redact: (line: string) => string): Logger {
  return pino(
    {
      level: environment.read(loggingVariables).LOG_LEVEL,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      hooks: { streamWrite: redact },
    },
    destination({ dest: 2, sync: true }),
  );
}
