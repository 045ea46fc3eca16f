import type { Database } from '../store/index.js';
import { createAuthority } from './authority.js';

export const accessVariables = {};

export function createAccess({ db }: { db: Database }) {
  return { ...createAuthority(db), start(): void {}, async stop(): Promise<void> {} };
}
export type Access = ReturnType<typeof createAccess>;
export type * from './types.js';
