export const errorCodes = [
  'invalid_config',
  'invalid_input',
  'invalid_workflow',
  'unauthenticated',
  'forbidden',
  'not_found',
  'conflict',
  'too_large',
  'rate_limited',
  'service_unreachable',
  'unknown_agent',
  'unknown_model',
  'unknown_branch',
  'agent_unavailable',
  'sandbox_unavailable',
  'sandbox_lost',
  'toolchain_unavailable',
  'forge_unavailable',
  'forge_rate_limited',
  'forge_unauthorized',
  'forge_not_found',
  'forge_rejected',
  'git_unavailable',
  'git_unauthorized',
  'git_failed',
  'push_rejected',
  'push_stale',
  'webhook_unavailable',
  'database_unavailable',
  'database_damaged',
  'disk_full',
  'disk_low',
  'decryption_failed',
  'lease_lost',
  'internal',
] as const;
export type ErrorCode = (typeof errorCodes)[number];

/** An expected failure. Its message is shown as it is, so it names the cause and the remedy. */
export class PullwrightError extends Error {
  readonly code: ErrorCode;
  /** How long the other side asked us to wait. */
  readonly retryAfterMs: number | undefined;

  constructor(code: ErrorCode, message: string, options: { cause?: unknown; retryAfterMs?: number } = {}) {
    super(message, { cause: options.cause });
    this.name = 'PullwrightError';
    this.code = code;
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** A refusal of one field, so that a form can mark it and name it by its label. */
export class InvalidField extends PullwrightError {
  constructor(
    readonly field: string,
    problem: string,
  ) {
    super('invalid_input', `The field "${field}" ${problem}.`);
  }
}

/** An edit of something that has changed since its editor read it. */
export class StaleRevision extends PullwrightError {
  readonly field = 'revision';

  constructor(message: string) {
    super('conflict', message);
  }
}

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is PullwrightError {
  return error instanceof PullwrightError && codes.includes(error.code);
}

/** Whether the same call may succeed later with nothing changed on our side. */
export function isTransient(error: unknown): error is PullwrightError {
  return hasCode(
    error,
    'forge_unavailable',
    'forge_rate_limited',
    'git_unavailable',
    'webhook_unavailable',
    'database_unavailable',
  );
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
