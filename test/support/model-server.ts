import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { dialects, type McpCall, type Tokens } from './model-dialects.js';

/** One answer of the model. `say` and `run` combine; an answer without `run` ends the agent's turn. */
export interface Step {
  say?: string;
  /** A shell command, sent as a call of whichever shell tool the CLI offers, or a call of an MCP tool. */
  run?: string | McpCall;
  /** In place of `run`: a call of one of Claude Code's own tools, with `input`. */
  tool?: string;
  /** More arguments of the shell tool, in Anthropic's format. */
  input?: object;
  /** Answer with this HTTP error. */
  status?: number;
  headers?: Record<string, string>;
  message?: string;
  /** Start the answer with 200, then end it with this event. */
  endWith?: object;
  /** Start the answer, then send nothing more. */
  hang?: boolean;
  /** Stream whitespace until the client leaves. */
  whitespace?: boolean;
  /** `input` leaves out cached tokens. The default is 100 in and 20 out. */
  usage?: Partial<Tokens>;
  /** Give this answer to every later request too. */
  loop?: boolean;
}

export interface ModelRequest {
  dialect: keyof typeof dialects;
  path: string;
  headers: IncomingHttpHeaders;
  /** From `x-api-key`, `x-goog-api-key` or the bearer token. */
  key: string | undefined;
  model: string;
  // biome-ignore lint/suspicious/noExplicitAny: whatever the CLI sent
  body: any;
  /** The whole body as JSON, to search for a prompt or a tool's output. */
  text: string;
  /** How many tool results the conversation holds: the index of the step that is due. */
  turn: number;
}

type Answer = Step | Step[];
/** A list is played from its start in each conversation, and ends with "Done."; a function may return a list too. */
export type Script = Step[] | ((request: ModelRequest) => Answer | Promise<Answer>);

/**
 * A scripted model on loopback. It keeps no state for a conversation, so any number can run at once.
 *
 *     const model = await startModelServer([{ run: 'echo hi > a.txt' }, { say: 'Added a.txt.' }]);
 *     new Environment({ ...model.env, HOME });
 */
export async function startModelServer(script: Script = []) {
  const requests: ModelRequest[] = [];
  const server = createServer(async (incoming, response) => {
    // Makes Codex fall back from WebSockets at once.
    if (incoming.headers.upgrade) return refuse(response, { status: 426 });
    const path = incoming.url ?? '';
    const [, modelInPath, action] = /\/models\/([^:]+):(streamG|g)enerateContent/.exec(path) ?? [];
    const dialect = modelInPath
      ? 'gemini'
      : (['messages', 'responses', 'completions'] as const).find((name) => path.split('?')[0]?.endsWith(`/${name}`));
    const body: ModelRequest['body'] = await json(incoming).catch(() => null);
    if (!dialect || !body) return refuse(response, { status: 404 });
    if (modelInPath) Object.assign(body, { model: modelInPath, stream: action === 'streamG' });
    const { headers } = incoming;
    const key =
      (headers['x-api-key'] ?? headers['x-goog-api-key'])?.toString() ?? headers.authorization?.replace(/^Bearer /, '');
    const turn = dialects[dialect].turn(body);
    const request = { dialect, path, headers, key, model: body.model, body, text: JSON.stringify(body), turn };
    requests.push(request);
    const answer = typeof model.script === 'function' ? await model.script(request) : model.script;
    respond(response, request, Array.isArray(answer) ? stepAt(answer, turn) : answer, requests.length);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const key = 'dummy-provider-key-5f2c9a71';
  const model = {
    url,
    key,
    /** For the service: sends Anthropic's and OpenAI's requests here. */
    env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key, OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: key },
    geminiEnv: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: key },
    /** May be replaced at any time. */
    script,
    requests,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
  return model;
}

export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;

function stepAt(steps: Step[], turn: number): Step {
  return steps.slice(0, turn).find((step) => step.loop) ?? steps[turn] ?? { say: 'Done.' };
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function refuse(response: ServerResponse, { status = 500, headers, message = 'Scripted refusal' }: Step) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }));
}

function respond(response: ServerResponse, request: ModelRequest, step: Step, serial: number) {
  if (step.status) return refuse(response, step);
  const tokens = { input: 100, output: 20, cacheRead: 0, cacheWrite: 0, ...step.usage };
  const say = step.whitespace ? ' ' : (step.say ?? '');
  const answer = dialects[request.dialect].answer({
    body: request.body,
    serial,
    say,
    run: step.tool ? { server: '', tool: step.tool, input: {} } : step.run,
    input: step.input,
    tokens,
  });
  if (!request.body.stream) {
    if (step.hang || step.whitespace) return;
    response.writeHead(200, { 'content-type': 'application/json', ...step.headers });
    return void response.end(JSON.stringify(answer.whole));
  }
  response.writeHead(200, { 'content-type': 'text/event-stream', ...step.headers });
  const send = (event: object | string) => {
    const name = typeof event === 'object' && 'type' in event ? `event: ${event.type}\n` : '';
    response.write(`${name}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
  };
  answer.opening.forEach(send);
  if (say) send(answer.delta(say));
  if (step.whitespace) {
    const timer = setInterval(() => send(answer.delta(' \n')), 10);
    response.on('close', () => clearInterval(timer));
  } else if (!step.hang) {
    (step.endWith ? [step.endWith] : answer.closing).forEach(send);
    response.end();
  }
}
