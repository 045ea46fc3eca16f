export const searchVariables = {};

export function createSearch(_parts: object) {
  return { start(): void {}, async stop(): Promise<void> {} };
}
