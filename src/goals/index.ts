export const goalsVariables = {};

export function createGoals(_parts: object) {
  return { start(): void {}, async stop(): Promise<void> {} };
}
