export const plansVariables = {};

export function createPlans(_parts: object) {
  return { start(): void {}, async stop(): Promise<void> {} };
}
