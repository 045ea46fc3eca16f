/** A host path made visible in a sandbox. */
export interface Mount {
  source: string;
  target: string;
  writable: boolean;
}

export const SANDBOX_HOME = '/home/node';
export const SANDBOX_WORKSPACE = '/home/node/workspace';
