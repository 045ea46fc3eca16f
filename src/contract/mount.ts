/** A host path made visible in a sandbox. */
export interface Mount {
  source: string;
  target: string;
  writable: boolean;
  /** Asks that nothing mounted under the source comes along. An engine that cannot do so refuses to start. */
  withoutSubmounts?: boolean;
}

export const SANDBOX_HOME = '/home/node';
export const SANDBOX_WORKSPACE = '/home/node/workspace';
