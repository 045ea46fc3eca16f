import { existsSync } from 'node:fs';
import { serveStatic } from '@hono/node-server/serve-static';
import type { Hono, MiddlewareHandler } from 'hono';
import { githubAddresses } from '../../adapters/forges/index.js';
import { packagePath } from '../../platform/config/index.js';
import type { ApiParts } from './types.js';

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "media-src 'self'",
  "font-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const DEFAULT_HEADERS = {
  'Content-Security-Policy': `${POLICY}; form-action 'none'`,
  'X-Content-Type-Options': 'nosniff',
  'Referrer-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

export const defaultHeaders: MiddlewareHandler = async (context, next) => {
  await next();
  for (const [name, value] of Object.entries(DEFAULT_HEADERS)) {
    if (!context.res.headers.has(name)) context.header(name, value);
  }
};

/** The built UI. Any address that is not the API's or a file's is one of its pages. */
export function servePages(
  app: Hono,
  { connections }: Pick<ApiParts, 'connections'>,
  root = packagePath('dist/web'),
): void {
  if (!existsSync(root)) return;
  const [file, index] = [serveStatic({ root }), serveStatic({ root, path: 'index.html' })];
  const skip = async () => {};
  app.get('*', async (context, next) => {
    const { path } = context.req;
    if (/^\/api(\/|$)/.test(path)) return next();
    const isAsset = path.startsWith('/assets/');
    const isPage = !isAsset && (!/\.\w+$/.test(path) || context.req.header('Accept')?.includes('text/html'));
    const response = (await file(context, skip)) ?? (isPage && (await index(context, skip)));
    if (!response) return next();
    // An asset's name holds a hash of its content.
    if (isAsset) response.headers.set('Cache-Control', 'public, max-age=31536000, immutable');
    if (isPage) {
      // A GitHub App's manifest is posted by the browser.
      const { url } = (await connections.refresh()).github;
      const github = url ? new URL(githubAddresses(url).webUrl).origin : '';
      response.headers.set('Content-Security-Policy', `${POLICY}; form-action 'self' ${github}`);
    }
    return response;
  });
}
