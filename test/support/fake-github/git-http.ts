import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { Grant, Repo } from './state.js';

const PRE_RECEIVE = `#!/bin/sh
[ -z "$LACKS_WORKFLOWS" ] && exit 0
while read -r old new ref; do
  file=$(git log --format= --name-only "$new" --not --all -- .github/workflows | head -n 1)
  [ -z "$file" ] && continue
  printf "$LACKS_WORKFLOWS\\n" "$file" >&2
  exit 1
done
`;

export function initRepository(repo: Repo) {
  repo.git(['init', '-q', '--bare', '--template=', '-b', repo.defaultBranch]);
  mkdirSync(join(repo.dir, 'hooks'));
  writeFileSync(join(repo.dir, 'hooks/pre-receive'), PRE_RECEIVE, { mode: 0o755 });
}

function workflowRefusal({ permissions, scopes }: Grant) {
  if (permissions?.workflows === 'write' || scopes?.includes('workflow')) return '';
  return permissions
    ? 'refusing to allow a GitHub App to create or update workflow `%s` without `workflows` permission'
    : 'refusing to allow a Personal Access Token to create or update workflow `%s` without `workflow` scope';
}

export async function serveGit(request: Request, repo: Repo | undefined, grant: Grant | undefined, path: string) {
  const { search } = new URL(request.url);
  const pushing = `${path}${search}`.includes('git-receive-pack');
  if (!grant && (pushing || repo?.isPrivate !== false || request.headers.has('authorization'))) {
    return new Response('Invalid username or token.', {
      status: 401,
      headers: { 'www-authenticate': 'Basic realm="GitHub"' },
    });
  }
  if (!repo || (grant && !repo.mayRead(grant))) return new Response('Repository not found.', { status: 404 });
  if (pushing && !repo.mayWrite(grant, 'contents'))
    return new Response('Write access to repository not granted.', { status: 403 });
  const input = Buffer.from(await request.arrayBuffer());
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_PROJECT_ROOT: repo.dir,
    GIT_HTTP_EXPORT_ALL: '1',
    GIT_PROTOCOL: request.headers.get('git-protocol') ?? '',
    PATH_INFO: path,
    QUERY_STRING: search.slice(1),
    REQUEST_METHOD: request.method,
    CONTENT_TYPE: request.headers.get('content-type') ?? '',
    CONTENT_LENGTH: String(input.length),
    HTTP_CONTENT_ENCODING: request.headers.get('content-encoding') ?? '',
    REMOTE_USER: grant?.user.login ?? '',
    LACKS_WORKFLOWS: grant ? workflowRefusal(grant) : '',
  };
  const { stdout } = await execa('git', ['http-backend'], {
    env,
    extendEnv: false,
    input,
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
  });
  const output = Buffer.from(stdout);
  const end = output.indexOf('\r\n\r\n');
  const headers = new Headers(
    output
      .toString('utf8', 0, end)
      .split('\r\n')
      .map((line) => line.split(': ', 2) as [string, string]),
  );
  return new Response(output.subarray(end + 4), {
    status: Number.parseInt(headers.get('status') ?? '200', 10),
    headers,
  });
}
