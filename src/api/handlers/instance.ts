import { describeApi } from '../openapi.js';
import type { ApiParts, Handlers } from '../types.js';

export function instanceHandlers({ diagnose, redactor }: ApiParts) {
  let description: Record<string, unknown> | undefined;
  return {
    getHealth: async () => ({ status: 'ok' as const }),
    async getOpenApi() {
      description ??= describeApi();
      return description;
    },
    diagnose: async () => ({ findings: redactor.redactDeep(await diagnose()) }),
  } satisfies Partial<Handlers>;
}
