import { sdkVariables } from './providers.js';

interface Choices {
  model?: string | null;
  effort?: string | null;
  endpoints: Parameters<typeof sdkVariables>[0];
}

/** How an agent that is a user's own shell line is started. */
export function shellCommand(
  { model, effort, endpoints }: Choices,
  context: { command: string | null; env: Record<string, string> },
) {
  return {
    argv: ['sh', '-c', context.command ?? ''],
    env: {
      ...(model && { PROPR_MODEL: model }),
      ...(effort && { PROPR_EFFORT: effort }),
      ...context.env,
      ...sdkVariables(endpoints),
    },
  };
}
