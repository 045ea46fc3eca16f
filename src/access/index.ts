export const accessVariables = {};

export function createAccess(_parts: object) {
  return { start(): void {}, async stop(): Promise<void> {} };
}
export type * from './types.js';
