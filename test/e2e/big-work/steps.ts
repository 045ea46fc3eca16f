import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';

export const PATIENTLY = { timeout: 110_000, interval: 400 };
export const click = (page, name: string) => page.getByRole('button', { name, exact: true }).click();

export const issuesOf = async (repo) => (await repo.api('GET', '/issues?state=all&type=issues')).reverse();
export const titlesOf = async (repo) => (await issuesOf(repo)).map(({ title }) => title);

/** Stands before Gitea. Once told to, it never answers the second request that creates an issue, though Gitea carries it out. */
export async function lossyProxy(target: string) {
  let untilLoss = 0;
  const server = createServer((request, response) => {
    const lose = request.method === 'POST' && request.url?.endsWith('/issues') && --untilLoss === 0;
    const { method, headers } = request;
    const outgoing = forward(target + request.url, { method, headers }, (answer) => {
      if (lose) server.emit('lost', answer.resume());
      else answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers));
    });
    request.pipe(outgoing.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    loseSecondIssue() {
      untilLoss = 2;
      return once(server, 'lost');
    },
    close: () => server.close().closeAllConnections(),
  };
}
