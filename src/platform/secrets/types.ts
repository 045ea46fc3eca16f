export interface SecretSource {
  /** The variable that holds it. */
  name?: string;
  /** The id of the repository, or the alias of the agent, that it was given to. None for the instance's own. */
  owner?: string;
}

export interface KnownSecret extends SecretSource {
  value: string;
}

/** Replaces known secrets, in their common encodings too, with `[REDACTED]`. */
export interface Redactor {
  /** Values under 8 characters, ordinary words and default logins are ignored. */
  add(...secrets: (string | KnownSecret)[]): void;
  redact(text: string): string;
  /** Redacts every string inside a JSON value. */
  redactDeep<Value>(value: Value): Value;
  /** Where the text holds secrets, in order, and whose they are. */
  find(text: string): { start: number; end: number; sources: SecretSource[] }[];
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
  /** The variable's name, or the rule's. */
  rule: string;
  /** One of the instance's own secrets, an agent's or a repository's, or a rule's guess. */
  kind: 'credential' | 'variable' | 'rule';
  /** The same while this value stays in this file. */
  fingerprint: string;
}
