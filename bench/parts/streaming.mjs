import { createServer } from 'node:net';
import { join } from 'node:path';
import { number } from '../harness/figures.mjs';
import { startService } from '../harness/service.mjs';
import { generateRepository, wordSource } from '../repositories.mjs';

const AGENTS = 100;
const TICK_MS = 100;
const LINES_PER_TICK = 10;
const MAX_MB = 500;

/** A line too many counts too. */
async function linesLost(api, id, sent) {
  const stored = [];
  for (let page = { more: true }; page.more; ) {
    page = await api.readTaskLog({ id, after: page.cursor });
    stored.push(
      ...page.entries.flatMap(({ kind, text }) => (kind === 'notice' ? [] : text.split('\n').filter(Boolean))),
    );
  }
  return sent.filter((line, position) => stored[position] !== line).length + Math.max(stored.length - sent.length, 0);
}

/** Each agent prints what a server sends it, and the server starts only when all of them are connected. */
export async function streaming(scope, { scaled }) {
  const agents = [];
  const port = await scope.listen(createServer((socket) => agents.push(socket.resume())));
  const origin = join(scope.folder(), 'origin.git');
  generateRepository(origin, 200);
  const service = await startService(scope, { env: { WORKER_CONCURRENCY: AGENTS } });
  await service.addAgent(`bash -c 'exec cat < /dev/tcp/127.0.0.1/${port}'`);
  const repository = await service.addRepository(origin, port);
  const running = Promise.all(Array.from({ length: AGENTS }, () => service.runTask(repository, 'Talk')));
  await Promise.race([running, scope.until(() => agents.length === AGENTS)]);

  const word = wordSource(4);
  const sent = [];
  for (let tick = 0; tick < scaled(100); tick++) {
    const lines = Array.from({ length: LINES_PER_TICK }, () => Array.from({ length: 14 }, word).join(' '));
    sent.push(...lines);
    for (const agent of agents) agent.write(`${lines.join('\n')}\n`);
    await scope.sleep(TICK_MS);
  }
  for (const agent of agents) agent.end();
  const ended = await running;

  const figures = { agents: AGENTS, peakMb: service.peakMb(), lines: AGENTS * sent.length, lost: 0 };
  for (const { id } of ended) figures.lost += await linesLost(service.api, id, sent);
  return {
    figures,
    targets: [
      {
        figure: `${AGENTS} agents streaming at once`,
        target: `service under ${MAX_MB} MB, no log line lost`,
        measured: `${figures.peakMb} MB at the peak, ${number(figures.lost)} of ${number(figures.lines)} lines lost`,
        value: figures.peakMb,
        met: figures.peakMb < MAX_MB && figures.lost === 0,
      },
    ],
  };
}
