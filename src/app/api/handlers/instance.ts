import { hasCode, messageOf, PullwrightError } from '../../../contract/index.js';
import { describeApi } from '../openapi.js';
import type { ApiParts, Handlers } from '../types.js';

export function instanceHandlers({ db, health, diagnose, checkLive, stopping, logger, redactor }: ApiParts) {
  let description: Record<string, unknown> | undefined;
  return {
    async getHealth() {
      await health.check(db).catch((error) => {
        // The route needs no login, so the details, which name paths and hosts, go to the log.
        logger.error({ reason: messageOf(error) }, 'The health check failed');
        throw hasCode(error, 'database_damaged')
          ? new PullwrightError(error.code, "The database is damaged; the service's log says how to restore it.")
          : new PullwrightError('database_unavailable', "The database cannot be written; the service's log says why.");
      });
      return { status: 'ok' as const };
    },
    async getOpenApi() {
      description ??= describeApi();
      return description;
    },
    diagnose: async () => ({ findings: redactor.redactDeep(await diagnose()) }),
    diagnoseLive: ({ source, agent }, { login }) => checkLive({ source, agent, requestedBy: login, signal: stopping }),
  } satisfies Partial<Handlers>;
}
