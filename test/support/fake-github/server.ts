import { createHash, generateKeyPairSync, randomBytes, verify } from 'node:crypto';
import { serveGit } from './git-http.js';
import { answerGraphql } from './graphql.js';
import { issueRoutes } from './issue-routes.js';
import { findOperation, violationOf } from './openapi.js';
import { pullRoutes } from './pull-routes.js';
import { type Account, fail, type Grant, HttpError, notFound, type Repo, same } from './state.js';

const REPOSITORY = '/repos/{owner}/{repo}';
const HOUR_MS = 3_600_000;

const repositoryRoutes = {
  ...issueRoutes,
  ...pullRoutes,
  'GET ': ({ repo, user }) => {
    const level = repo.permission(user);
    return {
      ...repo.toJSON(),
      permissions: { admin: level === 'admin', push: level === 'admin' || level === 'write' },
    };
  },
  'GET /collaborators/{username}/permission': ({ repo, path, server }) => ({
    permission: repo.permission(server.account(path.username)),
  }),
};

/** The App permission that a write needs. */
function areaOf(route: string) {
  if (route.endsWith('/merge')) return 'contents';
  return route.includes('/statuses') ? 'statuses' : route.includes('/pulls') ? 'pull_requests' : 'issues';
}

/** The permission that a read needs in a private repository. No fine-grained token has `checks`. */
const READ_AREAS = [
  [/\/check-runs$/, 'checks'],
  [/\/actions\//, 'actions'],
  [/\/status$/, 'statuses'],
] as const;

/** Laid out like an Enterprise Server: the API under /api/v3, git and uploads at the root. */
export class GitHubServer {
  accounts: Account[] = [];
  repos: Repo[] = [];
  grants = new Map<string, Grant>();
  /** By path. */
  uploads = new Map<string, (request: Request) => Response>();
  requests: { method: string; path: string; status: number }[] = [];
  /** Requests that GitHub's API description does not allow. */
  violations: string[] = [];
  /** A 304 does not count. */
  rateLimit = { remaining: 5000, resetAt: Date.now() + HOUR_MS };
  app = {
    id: '4242',
    installationId: '77',
    slug: 'pullwright',
    keys: generateKeyPairSync('rsa', { modulusLength: 2048 }),
    tokenLifeMs: HOUR_MS,
    /** The names of the repositories that it is installed on; all if unset. */
    repositories: undefined as string[] | undefined,
    permissions: {
      metadata: 'read',
      contents: 'write',
      issues: 'write',
      pull_requests: 'write',
      statuses: 'write',
      checks: 'read',
      actions: 'read',
    } as Record<string, string>,
  };

  account(login: string) {
    return this.accounts.find((account) => same(account.login, login)) ?? notFound();
  }

  async handle(request: Request) {
    const response = await this.route(request).catch((error) => {
      if (!(error instanceof HttpError)) throw error;
      return Response.json({ message: error.message, errors: error.errors }, { status: error.status });
    });
    this.requests.push({ method: request.method, path: new URL(request.url).pathname, status: response.status });
    return response;
  }

  private async route(request: Request) {
    const { pathname } = new URL(request.url);
    const [scheme, credential = ''] = request.headers.get('authorization')?.split(' ') ?? [];
    const token = scheme === 'Basic' ? atob(credential).split(':')[1] : credential;
    const known = this.grants.get(token);
    const grant = known && (known.expiresAt ?? Infinity) > Date.now() ? known : undefined;
    const [, name, gitPath] = /^\/(.+?)\.git(\/.*)$/.exec(pathname) ?? [];
    if (name)
      return serveGit(
        request,
        this.repos.find(({ fullName }) => same(fullName, name)),
        grant,
        gitPath,
      );
    if (pathname === '/api/graphql') {
      return grant ? Response.json(answerGraphql(this.repos, await request.json())) : fail(401, 'Bad credentials');
    }
    if (!pathname.startsWith('/api/v3/')) return this.uploads.get(pathname)?.(request) ?? notFound();
    const call = await this.validated(request);
    if (/ \/app|\/installation$/.test(call.route))
      return Response.json(this.asApp(call, token), { status: call.status });
    return this.asUser(request, call, grant ?? fail(401, 'Bad credentials'));
  }

  private async validated(request: Request) {
    const url = new URL(request.url);
    const operation = findOperation(request.method, url.pathname.slice('/api/v3'.length));
    const text = await request.text();
    const [query, body] = [Object.fromEntries(url.searchParams), text ? JSON.parse(text) : undefined];
    const violation = operation ? violationOf(operation.route, query, body) : 'is not in the description';
    if (!violation) return { ...operation, query, body };
    this.violations.push(`${request.method} ${url.pathname} ${violation}`);
    return fail(422, `Invalid request: ${violation}`);
  }

  private asApp({ route, path, body = {} }, jwt: string) {
    const [header, claims = '', signature = ''] = jwt.split('.');
    const signed = verify(
      'sha256',
      Buffer.from(`${header}.${claims}`),
      this.app.keys.publicKey,
      Buffer.from(signature, 'base64url'),
    );
    const { iss, exp } = signed ? JSON.parse(Buffer.from(claims, 'base64url').toString()) : {};
    const life = exp * 1000 - Date.now();
    if (String(iss) !== this.app.id || life <= 0 || life > 600_000) fail(401, 'A JSON web token could not be decoded');
    if (route === 'GET /app') return { slug: this.app.slug };
    if (path.repo)
      return (this.app.repositories?.includes(path.repo) ?? true)
        ? { id: Number(this.app.installationId) }
        : notFound();
    if (path.installation_id !== this.app.installationId) notFound();
    const { permissions = this.app.permissions, repositories = this.app.repositories } = body;
    if (Object.entries(permissions).some(([area, level]) => ![level, 'write'].includes(this.app.permissions[area]))) {
      fail(422, 'The permissions requested are not granted to this installation.');
    }
    const token = `ghs_${this.app.id}_${randomBytes(40).toString('hex')}`;
    const expiresAt = Date.now() + this.app.tokenLifeMs;
    this.grants.set(token, { user: this.account(`${this.app.slug}[bot]`), permissions, repositories, expiresAt });
    return { token, permissions, expires_at: new Date(expiresAt).toISOString() };
  }

  private asUser(request: Request, call, grant: Grant) {
    const headers = new Headers({
      'x-ratelimit-remaining': String(Math.max(0, this.rateLimit.remaining - 1)),
      'x-ratelimit-reset': String(Math.ceil(this.rateLimit.resetAt / 1000)),
      ...(grant.scopes && { 'x-oauth-scopes': grant.scopes.join(', ') }),
    });
    if (this.rateLimit.remaining <= 0)
      return Response.json({ message: 'API rate limit exceeded' }, { status: 403, headers });
    const page = (items: unknown[]) => {
      const [size, number] = [Math.min(Number(call.query.per_page ?? 30), 100), Number(call.query.page ?? 1)];
      const next = new URL(request.url);
      next.searchParams.set('page', String(number + 1));
      if (items.length > size * number) headers.set('link', `<${next}>; rel="next"`);
      return items.slice(size * (number - 1), size * number);
    };
    const result = this.perform(
      request,
      { ...call, page, user: grant.user, server: this, accept: request.headers.get('accept') ?? '' },
      grant,
    );
    if (result instanceof Response) return result;
    const data = Array.isArray(result) && request.method === 'GET' ? page(result) : result;
    const etag = `W/"${createHash('sha256').update(JSON.stringify(data)).digest('hex')}"`;
    if (request.headers.get('if-none-match') === etag) return new Response(null, { status: 304, headers: { etag } });
    this.rateLimit.remaining--;
    headers.set('etag', etag);
    return Response.json(data, { status: call.status, headers });
  }

  private perform(request: Request, call, grant: Grant) {
    const { route, path } = call;
    if (route === 'GET /user')
      return grant.permissions ? fail(403, 'Resource not accessible by integration') : grant.user;
    if (route === 'GET /users/{username}') return this.account(path.username);
    const name = `${path.owner}/${path.repo}`;
    const renamed = this.repos.find(({ formerNames }) => formerNames.includes(name));
    if (renamed)
      return Response.redirect(request.url.replace(name, renamed.fullName), request.method === 'GET' ? 301 : 307);
    const repo = this.repos.find((each) => same(each.fullName, name) && each.mayRead(grant)) ?? notFound();
    if (request.method !== 'GET' && !repo.mayWrite(grant, areaOf(route))) {
      const headers = grant.permissions && { 'x-accepted-github-permissions': `${areaOf(route)}=write` };
      return Response.json({ message: 'Resource not accessible' }, { status: 403, headers });
    }
    const area = READ_AREAS.find(([pattern]) => pattern.test(route))?.[1];
    const granted = grant.permissions ?? grant.fineGrained;
    if (area && granted && repo.isPrivate && !granted[area]) fail(403, 'Resource not accessible');
    return repositoryRoutes[route.replace(REPOSITORY, '')]({ ...call, repo });
  }
}
