import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { gitEnvironment } from '../../support/git.js';

/** Serves the repositories below `root` through `git http-backend`. `before` may answer instead; `after` may drop. */
export async function serveGit(root: string, tls?: { key: Buffer; cert: Buffer }) {
  const state = {
    url: '',
    requests: [] as { url: string; authorization?: string }[],
    before: (_request, _response): unknown => false,
    after: (_request, _response): unknown => false,
  };
  const server = (tls ? createTlsServer(tls) : createServer())
    .on('request', async (request, response) => {
      state.requests.push({ url: request.url, authorization: request.headers.authorization });
      if (await state.before(request, response)) return;
      const { pathname, search } = new URL(request.url, state.url);
      const backend = spawn('git', ['http-backend'], {
        env: {
          ...gitEnvironment,
          GIT_PROJECT_ROOT: root,
          GIT_HTTP_EXPORT_ALL: '1',
          REMOTE_USER: 'tester',
          REQUEST_METHOD: request.method,
          PATH_INFO: pathname,
          QUERY_STRING: search.slice(1),
          CONTENT_TYPE: request.headers['content-type'],
          HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
          GIT_PROTOCOL: request.headers['git-protocol'] as string,
        },
      });
      request.pipe(backend.stdin.on('error', () => {}));
      const output = await buffer(backend.stdout);
      if (await state.after(request, response)) return;
      const end = output.indexOf('\r\n\r\n');
      const lines = output.toString('latin1', 0, end).split('\r\n');
      const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
      response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
    })
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  state.url = `http${tls ? 's' : ''}://127.0.0.1:${(server.address() as { port: number }).port}`;
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return state;
}
