export const automationsVariables = {};

export function createAutomations(_parts: object) {
  return { start(): void {}, async stop(): Promise<void> {} };
}
