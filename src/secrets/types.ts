/** Replaces known secrets, in their common encodings too, with `[REDACTED]`. */
export interface Redactor {
  /** Values under 8 characters are ignored. */
  add(...secrets: string[]): void;
  redact(text: string): string;
  /** Redacts every string inside a JSON value. */
  redactDeep<Value>(value: Value): Value;
  contains(text: string): boolean;
  /** For text that arrives in pieces: `push` holds back only what could be the start of a secret. */
  stream(): { push(chunk: string): string; end(): string };
  /** Knows all that this one does, now and later, plus what is added to it alone. For one task's short-lived secrets. */
  child(): Redactor;
}

/** Authenticated encryption under the root key. */
export interface Cipher {
  /** `domain` separates the kinds of secret; `binding` ties a value to its row, so it opens nowhere else. */
  seal(domain: string, binding: string, plain: Buffer): Buffer;
  /** Throws `decryption_failed`. */
  open(domain: string, binding: string, sealed: Buffer): Buffer;
}

export interface AddedLine {
  path: string;
  line: number;
  text: string;
}

/** Never holds the secret itself. */
export interface SecretFinding {
  path: string;
  line: number;
  rule: string;
  /** One of the service's own secrets, as opposed to a scanner's guess. */
  known: boolean;
}
