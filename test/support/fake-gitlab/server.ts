import { createHash, randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { serveGit } from '../fake-github/git-http.js';
import { projectRoutes } from './routes.js';
import { found, type Project, Refused, ROLES, refuse } from './state.js';
import { HIDDEN, showUser } from './views.js';

const routes = Object.entries(projectRoutes).map(([route, handle]) => {
  const source = route.replace(
    /:(\w+)/g,
    (_, name) => `(?<${name}>${name === 'kind' ? 'issues|merge_requests' : '[^/]+'})`,
  );
  return { pattern: new RegExp(`^${source}$`), handle };
});

function page(url: URL, items: unknown[]) {
  const size = Math.min(Number(url.searchParams.get('per_page') ?? 20), 100);
  const number = Number(url.searchParams.get('page') ?? 1);
  const more = number * size < items.length;
  const next = new URL(url);
  next.searchParams.set('page', String(number + 1));
  const headers = {
    'x-page': String(number),
    'x-per-page': String(size),
    'x-total': String(items.length),
    'x-next-page': more ? String(number + 1) : '',
    ...(more && { link: `<${next}>; rel="next"` }),
  };
  return { data: items.slice((number - 1) * size, number * size).filter((item) => item !== HIDDEN), headers };
}

async function bodyOf(request: Request) {
  if (request.method === 'GET') return undefined;
  const isJson = request.headers.get('content-type')?.includes('json');
  return isJson ? request.json() : Object.fromEntries(await request.formData());
}

export class GitLabServer {
  users = [];
  projects: Project[] = [];
  violations: string[] = [];
  client = { id: 'gitlab-client', secret: 'gitlab-client-secret' };
  /** Who is signed in in the browser. */
  visitor;
  private codes = new Map();

  async handle(request: Request): Promise<Response> {
    const url = new URL(request.url);
    const [, name, rest] = /^\/(.+?)\.git(\/.*)$/.exec(url.pathname) ?? [];
    if (name && !name.startsWith('api/')) return this.git(request, name, rest);
    try {
      const body = await bodyOf(request);
      if (url.pathname.startsWith('/oauth/')) return this.oauth(url, body);
      const answer = await this.api(request, url, body);
      const isRaw = answer instanceof Response;
      const { data, headers } = Array.isArray(answer) ? page(url, answer) : { data: answer, headers: {} };
      // For a check against GitLab's OpenAPI description.
      const log = process.env.FAKE_GITLAB_LOG;
      if (log)
        appendFileSync(log, `${JSON.stringify({ method: request.method, url, body, data: isRaw ? null : data })}\n`);
      if (isRaw) return answer;
      const etag = `W/"${createHash('md5').update(JSON.stringify(data)).digest('hex')}"`;
      if (request.headers.get('if-none-match') === etag)
        return new Response(null, { status: 304, headers: { ...headers, etag } });
      return Response.json(data, { status: request.method === 'POST' ? 201 : 200, headers: { ...headers, etag } });
    } catch (error) {
      if (error instanceof Refused) return Response.json(error.body, { status: error.status });
      throw error;
    }
  }

  private git(request: Request, name: string, path: string) {
    const login = Buffer.from(request.headers.get('authorization')?.slice('Basic '.length) ?? '', 'base64').toString();
    const user = this.users.find(({ token }) => token === login.split(':')[1]);
    const project = this.projects.find(({ fullName }) => fullName === name);
    return serveGit(request, project, user && { user, scopes: ['workflow'] }, path);
  }

  private oauth(url: URL, form) {
    if (url.pathname === '/oauth/authorize') {
      const asked = Object.fromEntries(url.searchParams);
      const code = randomBytes(16).toString('hex');
      this.codes.set(code, asked);
      return Response.redirect(`${asked.redirect_uri}?${new URLSearchParams({ code, state: asked.state })}`);
    }
    const asked = this.codes.get(form.code);
    this.codes.delete(form.code);
    const challenge = createHash('sha256').update(form.code_verifier).digest('base64url');
    if (asked?.code_challenge !== challenge || form.client_secret !== this.client.secret)
      throw new Refused(400, {
        error: 'invalid_grant',
        error_description: 'The provided authorization grant is invalid',
      });
    return Response.json({ access_token: this.visitor.token, token_type: 'Bearer', scope: asked.scope });
  }

  private api({ method, headers }: Request, url: URL, body) {
    const token = headers.get('private-token') ?? /^Bearer (.*)/.exec(headers.get('authorization') ?? '')?.[1];
    const user = this.users.find((each) => each.token === token) ?? refuse(401, '401 Unauthorized');
    const query = Object.fromEntries(url.searchParams);
    const address = url.pathname.replace('/api/v4', '');
    if (address === '/user') return { ...showUser(user), bot: user.bot };
    if (address === '/users') return this.users.filter(({ login }) => login === query.username).map(showUser);
    if (address === '/personal_access_tokens/self') return { scopes: user.scopes, expires_at: user.expiresAt ?? null };

    const [, id = '', rest] = /^\/projects\/([^/]+)(.*)$/.exec(address) ?? [];
    const name = decodeURIComponent(id).toLowerCase();
    const project = this.projects.find((each) => [String(each.id), each.fullName.toLowerCase()].includes(name));
    if (!project || (project.isPrivate && !project.role(user))) refuse(404, '404 Project Not Found');
    if (method !== 'GET' && !user.scopes.includes('api'))
      throw new Refused(403, {
        error: 'insufficient_scope',
        error_description: 'The request requires higher privileges',
      });
    if (method !== 'GET' && project.role(user) < ROLES.write) refuse(403, '403 Forbidden');

    const line = `${method} ${rest}`;
    const { pattern, handle } = found(routes.find((route) => route.pattern.test(line)));
    const parts = Object.entries(pattern.exec(line).groups ?? {});
    const path = Object.fromEntries(parts.map(([key, text]) => [key, decodeURIComponent(text)]));
    const thread = path.iid && project.thread(path.kind ?? 'merge_requests', path.iid);
    return handle({ project, thread, user, users: this.users, path, query, body });
  }
}
