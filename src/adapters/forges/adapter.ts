import { z } from 'zod';
import type { Finding } from '../../contract/index.js';
import { type Environment, type Logger, variable } from '../../platform/config/index.js';
import type { ForgeRepository, OAuthClient, SignIn, WebhookHint } from './types.js';

export interface ForgeContext {
  environment: Environment;
  logger: Logger;
  /** Gets every token that is minted, for redaction. */
  onSecret(value: string): void;
}

export interface Webhooks {
  isSender(headers: Headers): boolean;
  /** Throws `unauthenticated` unless the delivery was made with the secret. Null when it names no repository. */
  read(secret: string, headers: Headers, body: Buffer): (Pick<WebhookHint, 'about'> & { name: string }) | null;
}

/** One kind of forge. Making it reads no credentials and sends nothing. */
export interface Adapter {
  /** Whether the operator gave it credentials. */
  readonly configured: boolean;
  /** The repository's name, if that source can be one of this forge's. */
  nameOf(source: string): string | null;
  /** Checks that it can be reached, and gives the name as the forge spells it. */
  locate(name: string): Promise<string>;
  open(name: string): ForgeRepository;
  /** Absent where there are no accounts. */
  signIn?(client: OAuthClient): SignIn;
  /** Absent where it sends none. */
  webhooks?: Webhooks;
  diagnose(): Promise<Finding[]>;
}

export const sharedVariables = {
  FORGE_REQUEST_TIMEOUT_MS: variable.milliseconds('How long one request to a forge may take.', 30_000),
};

const isPlain = (url: URL) => !url.username && !url.password && !url.search && !url.hash;

/** Secret only so that the error for an address with a password does not repeat it. */
export function addressVariable(description: string, fallback?: string) {
  const address = z
    .url({ protocol: /^https?$/, abort: true })
    .refine((text) => isPlain(new URL(text)))
    .transform((text) => new URL(text).href.replace(/\/+$/, ''));
  return variable.custom(description, 'an http or https address without a login', address.optional(), fallback);
}

/** A token goes into a header, where a stray space or line break would fail with the token in the message. */
export function tokenVariable(description: string) {
  const token = z.string().regex(/^[\x21-\x7e]+$/);
  return { ...variable.custom(description, 'the token alone, on one line', token.optional()), secret: true };
}
