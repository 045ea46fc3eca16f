import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import { setCookie } from 'hono/cookie';
import ipaddr from 'ipaddr.js';
import { rawRoutes } from '../../contract/index.js';
import { SESSION_LIFETIME_MS } from '../../domain/access/index.js';
import { SESSION_COOKIE } from './authenticate.js';

/** The little that a few operations must know of HTTP. */
export class Visit {
  constructor(
    private readonly context: Context,
    private readonly publicUrl: string | undefined,
  ) {}

  get request(): Request {
    return this.context.req.raw;
  }

  /** What links and callbacks start with. */
  get origin(): string {
    return this.publicUrl ?? new URL(this.request.url).origin;
  }

  /** False through a tunnel, while the service has a public address too. */
  get isAtOrigin(): boolean {
    return new URL(this.origin).host === new URL(this.request.url).host;
  }

  get isMcp(): boolean {
    return this.context.req.path === rawRoutes.callMcp.path;
  }

  /** Answers 202: work has begun, and goes on after the answer. */
  markAccepted(): void {
    this.context.status(202);
  }

  /** Whom a rate limit counts. A proxy on this machine or network appends its own client to X-Forwarded-For. */
  get client(): string {
    const peer = (this.context.env as HttpBindings | undefined)?.incoming.socket.remoteAddress ?? '';
    const forwarded = this.request.headers.get('X-Forwarded-For')?.split(',').at(-1)?.trim() ?? '';
    const isProxy = this.publicUrl && ipaddr.isValid(peer) && ipaddr.process(peer).range() !== 'unicast';
    return isProxy && ipaddr.isValid(forwarded) ? forwarded : peer;
  }

  /** Lax, since the way back from a forge is a visit from another site. Null removes it. */
  setCookie(name: string, value: string | null, lifetimeMs: number): void {
    const secure = this.isAtOrigin && this.origin.startsWith('https:');
    const maxAge = value === null ? 0 : lifetimeMs / 1000;
    setCookie(this.context, name, value ?? '', { path: '/', httpOnly: true, sameSite: 'Lax', secure, maxAge });
  }

  setSession(secret: string | null): void {
    this.setCookie(SESSION_COOKIE, secret, SESSION_LIFETIME_MS);
  }
}
