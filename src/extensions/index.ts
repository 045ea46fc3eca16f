export const extensionsVariables = {};

export function createExtensions(_parts: object) {
  return { start(): void {}, async stop(): Promise<void> {} };
}
