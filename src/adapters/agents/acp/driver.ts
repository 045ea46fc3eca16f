import type { AgentDriver } from '../driver.js';
import { type JsonObject, object, parseObject, text } from '../json.js';
import { head, RunReport } from '../output/run-report.js';
import { AcpClient, type Turn } from './client.js';
import type { Peer } from './peer.js';
import { TurnReader } from './turn-reader.js';

/** Below the length at which a run cuts a line, so that a cut message is always over it. */
const MAX_MESSAGE_CHARS = 4_000_000;

/**
 * Drives one turn over the Agent Client Protocol. The SDK holds the conversation. Events are read from each line as it
 * arrives, so that they keep their order and the agent's output is read no faster than the log is stored.
 */
export function acpDriver(peer: Peer, turn: Turn, zone?: string): AgentDriver {
  const { title } = peer;
  const report = new RunReport(title, zone);
  const reader = new TurnReader(report, peer);
  const client = new AcpClient(turn);
  let isOver = false;

  function answered(method: string, { result, error }: JsonObject): void {
    if (error) reader.refused(method, object(error));
    else if (method === 'session/prompt') reader.stop(object(result), client.isCancelled);
    else if (method === 'session/new') report.session(text(object(result).sessionId));
    else if (method === 'session/load' || method === 'session/resume') report.session(turn.resumeId ?? '');
    isOver = Boolean(error) || method === 'session/prompt';
  }

  function read(line: string): void {
    if (line.length > MAX_MESSAGE_CHARS) {
      client.problem = `sent a message of over ${MAX_MESSAGE_CHARS} characters; have it read or print less at once`;
      return;
    }
    const message = parseObject(line);
    if (message?.jsonrpc !== '2.0') {
      client.problem = `printed a line that is not a JSON-RPC message; start it in its ACP mode, with its logs on standard error. The line: ${head(line, 200)}`;
      return;
    }
    const params = object(message.params);
    if ('id' in message) {
      if (message.method === 'session/request_permission') reader.toolCall(object(params.toolCall));
      const method = client.receive(message);
      if (method) answered(method, message);
    } else if (message.method === 'session/update' && client.hasPrompted) reader.update(object(params.update));
  }

  function events() {
    if (client.problem && !isOver) {
      reader.flush();
      report.fail(`${title} ${client.problem}`, 'other');
    }
    return report.take();
  }

  return {
    start: (input) => void client.run(input),
    stdout(line) {
      if (line.trim() && !isOver && !client.problem) read(line);
      return events();
    },
    stderr(line) {
      if (line.trim()) report.remember(line);
      return [];
    },
    cancel: () => !isOver && !peer.forgetsCancelledTurn && client.cancel(),
    hidesCutAnswers: peer.hidesCutAnswers,
    isIdle: () => isOver,
    isBroken: () => client.problem !== null && !isOver,
    async end(exit) {
      client.close();
      reader.flush();
      return [...events(), ...report.end(exit)];
    },
  };
}
