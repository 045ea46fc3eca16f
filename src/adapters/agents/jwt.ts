import { object, parseObject, shown, text } from './json.js';

/** Whose token this says it is; empty for an opaque one. The signature is the provider's to check. */
export function ownerOf(token: unknown): string {
  const claims = parseObject(Buffer.from(text(token).split('.')[1] ?? '', 'base64url').toString());
  return claims?.sub ? shown([claims.sub, object(claims['https://api.openai.com/auth']).chatgpt_account_id]) : '';
}
