// Runs in the sandbox, between an agent and a stdio server. It can import only what `stdio.ts` copies there.
import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import type { Redactor } from '../../../platform/secrets/index.js';
import { answers, type Call, failure, MCP_LIMITS, narrow, parseMessage, type Reply, screen } from './protocol.js';

export interface BridgeConfig {
  executable: string;
  args: string[];
  tools: string[];
  inherited: string[];
  /** The server's variable, and the bridge's variable that holds its value. */
  secrets: Record<string, string>;
}

const NEWLINE = 10;

export function runBridge(host: NodeJS.Process, redactor: Redactor): void {
  const config: BridgeConfig = JSON.parse(Buffer.from(host.argv[2] ?? '', 'base64url').toString());
  const sources = [...config.inherited.map((name) => [name, name]), ...Object.entries(config.secrets)];
  const env = Object.fromEntries(sources.map(([name, source = '']) => [name, host.env[source]]));
  redactor.add(...Object.values(config.secrets).map((source) => host.env[source] ?? ''));

  const child = spawn(config.executable, config.args, { env, stdio: ['pipe', 'pipe', 'ignore'] });
  const pending = new Map<unknown, Call>();
  const reply = (message: Reply) => host.stdout.write(`${JSON.stringify(message)}\n`);
  const failPending = (message: string) => {
    for (const { id } of pending.values()) reply(failure(id, message));
    pending.clear();
  };

  readLines(host.stdin, MCP_LIMITS.requestBytes, (line, whole) => {
    if (!whole) return void reply(failure(idNear(line), 'The request is larger than 64 KiB.'));
    const call = screen(line, config.tools);
    // A refused notification gets no answer.
    if (!('method' in call)) return void (call.id !== null && reply(call));
    if (call.id !== undefined) {
      if (pending.size >= MCP_LIMITS.requests) return void reply(failure(call.id, 'Too many requests are open.'));
      pending.set(call.id, call);
    }
    child.stdin.write(`${JSON.stringify(call)}\n`);
  });
  readLines(child.stdout, MCP_LIMITS.responseBytes, (line, whole) => {
    if (!whole) return failPending("The MCP server's answer is larger than 1 MiB.");
    const message = parseMessage(line);
    const call = pending.get(message?.id);
    if (!call || !answers(message, call)) return;
    pending.delete(call.id);
    reply(narrow(call, message, config.tools, redactor.redactDeep));
  });

  const end = () => {
    failPending('The MCP server has stopped.');
    host.stdout.end(() => host.exit(child.exitCode === 0 ? 0 : 1));
  };
  child.stdin.on('error', () => {});
  child.on('error', () => {}).once('close', end);
  host.stdin.once('end', () => child.stdin.end());
  host.once('SIGTERM', () => child.kill());
}

/** Clients put the id first or last, and the call would wait for ever without an answer that has it. */
function idNear(ends: string): number | undefined {
  const [, first, last] = /^\{(?:"jsonrpc":"2\.0",)?"id":(\d+),|"id":(\d+)\}\s*$/.exec(ends) ?? [];
  return (first ?? last) ? Number(first ?? last) : undefined;
}

/** Of a line over the limit, only its two ends are kept. */
function readLines(stream: Readable, limit: number, take: (line: string, whole: boolean) => void): void {
  let [pieces, bytes]: [Buffer[], number] = [[], 0];
  const add = (piece: Buffer) => {
    pieces.push(piece);
    bytes += piece.length;
    if (bytes <= limit) return;
    const held = Buffer.concat(pieces);
    pieces = [held.subarray(0, 64), held.subarray(-64)];
  };
  stream.on('data', (chunk: Buffer) => {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      add(chunk.subarray(start, end));
      take(Buffer.concat(pieces).toString(), bytes <= limit);
      [pieces, bytes, start] = [[], 0, end + 1];
    }
    add(chunk.subarray(start));
  });
}
