import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { LaunchContext } from '../../../src/adapters/agents/adapter.js';
import { configureAdapters, type Launch, type LaunchRequest } from '../../../src/adapters/agents/index.js';
import { plus } from '../../../src/adapters/agents/output/tokens.js';
import { type AgentEvent, NO_TOKENS } from '../../../src/contract/index.js';
import { Environment } from '../../../src/platform/config/index.js';

const NOWHERE = '/nonexistent';

export const adaptersWith = (variables = {}) => configureAdapters(new Environment({ HOME: NOWHERE, ...variables }));

export function launchOf(
  type: string,
  request: Partial<LaunchRequest> = {},
  context: Partial<LaunchContext> = {},
  variables = {},
) {
  const adapter = adaptersWith(variables).get(type);
  if (!adapter) throw new Error(`No adapter ${type}`);
  return adapter.launch(
    { prompt: 'Work.', model: null, effort: null, endpoints: [], ...request },
    { command: './agent', env: {}, ownProvider: false, home: NOWHERE, ...context },
  );
}

export const exitWith = (code: number | null) => ({
  code,
  signal: code === null ? 'SIGKILL' : null,
  outOfMemory: false,
});

export const recorded = (name: string) =>
  readFileSync(join(import.meta.dirname, 'fixtures', `${name}.jsonl`), 'utf8')
    .trimEnd()
    .split('\n');

/** Starts a two-way driver, and gives it each line once it has had its say. What it writes goes to `written`. */
export async function replay(driver: Launch['driver'], lines: string[], written: string[] = []) {
  await new Promise<void>((resolve) => {
    driver.start({ write: (text) => void (written.push(text) && resolve()), end: resolve });
  });
  const events: AgentEvent[] = [];
  for (const line of lines) {
    events.push(...driver.stdout(line));
    if (line.includes('"id"')) await nextMessage();
  }
  return events;
}

/** The protocol's SDK reads one message in each task of a message channel, so a few of those let it catch up. */
async function nextMessage() {
  for (let round = 0; round < 3; round++) {
    const { port1, port2 } = new MessageChannel();
    port2.postMessage(null);
    await once(port1, 'message');
    port1.close();
    await setImmediate();
  }
}

export async function parse(type: string, stdout: (string | object)[], code: number | null = 0, stderr: string[] = []) {
  const { driver } = launchOf(type);
  const lines = stdout.map((line) => (typeof line === 'string' ? line : JSON.stringify(line)));
  return [
    ...(driver.cancel ? await replay(driver, lines) : lines.flatMap((line) => driver.stdout(line))),
    ...stderr.flatMap((line) => driver.stderr(line)),
    ...(await driver.end(exitWith(code))),
  ];
}

export const ofType = <Type extends AgentEvent['type']>(events: AgentEvent[], type: Type) =>
  events.filter((event): event is Extract<AgentEvent, { type: Type }> => event.type === type);

export const tokensIn = (events: AgentEvent[]) =>
  ofType(events, 'usage')
    .map(({ tokens }) => tokens)
    .reduce(plus, NO_TOKENS);

/** `succeeded`, `limit`, or the cause of the fatal error. */
export function endingOf(events: AgentEvent[]) {
  if (ofType(events, 'result')[0]?.succeeded) return 'succeeded';
  return ofType(events, 'limit').length > 0 ? 'limit' : ofType(events, 'error').find(({ fatal }) => fatal)?.cause;
}
