import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { cell, interleave, number, rounded, spread } from '../harness/figures.mjs';
import { PATH, PROJECT } from '../harness/scope.mjs';
import { startService } from '../harness/service.mjs';
import { generateRepository } from '../repositories.mjs';

const CLIENT = join(PROJECT, 'bench/agents/first-byte.mjs');
const MAX_EXTRA_MS = 5;

const event = (data) => `event: ${data.type}\ndata: ${JSON.stringify(data)}\n\n`;

function answer(request, response) {
  request.resume().on('end', () => {
    const message = { model: 'claude-haiku-4-5', usage: { input_tokens: 10, output_tokens: 1 } };
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(event({ type: 'message_start', message }));
    const end = { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 2 } };
    setTimeout(() => response.end(event(end) + event({ type: 'message_stop' })), 10);
  });
}

/** The same client, on the host and as a task's agent: in the sandbox, through the bridge, the gateway and its meter. */
export async function gateway(scope, { scaled }) {
  const port = await scope.listen(createServer(answer));
  const env = { ANTHROPIC_BASE_URL: `http://127.0.0.1:${port}`, ANTHROPIC_API_KEY: 'not-a-real-provider-key' };
  const bin = scope.folder();
  const program = `#!/bin/sh\nexec node --input-type=module <<'END'\n${readFileSync(CLIENT, 'utf8')}END\n`;
  writeFileSync(join(bin, 'claude'), program, { mode: 0o755 });
  const service = await startService(scope, { env: { ...env, PATH: `${bin}:${PATH}` } });
  await service.api.addAgent({ alias: 'timer', type: 'claude', default: true });
  const origin = join(scope.folder(), 'origin.git');
  generateRepository(origin, 200);
  const repository = await service.addRepository(origin);

  const sides = {
    direct: async () => JSON.parse(await scope.run(join(bin, 'claude'), [], { env })).result,
    gateway: async () => (await service.runTask(repository)).summary,
  };
  const samples = await interleave(sides, { rounds: scaled(3) });
  const [direct, through] = Object.values(samples).map((runs) => spread(runs.flatMap((times) => JSON.parse(times))));
  const value = rounded(through.median - direct.median);
  return {
    figures: { direct, gateway: through },
    targets: [
      {
        figure: 'Model gateway, first byte of a streamed answer',
        target: `at most ${MAX_EXTRA_MS} ms more than direct`,
        measured: `${number(value)} ms more`,
        value,
        met: value <= MAX_EXTRA_MS,
      },
    ],
    table: [
      ['Route', 'To the first byte'],
      ['direct', cell(direct)],
      ['from the sandbox, through the gateway', cell(through)],
    ],
  };
}
