import type { AnyMessage, ClientContext, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { messageOf, SANDBOX_WORKSPACE } from '../../../contract/index.js';
import type { AgentInput } from '../driver.js';
import { type JsonObject, object, objects, text } from '../json.js';

const PROTOCOL_VERSION = 1;
const MAX_WAITING_MESSAGES = 1000;
/** An agent that asks without reading the answers would fill the service's memory with them. */
const MAX_ANSWER_CHARS = 64 * 1024 * 1024;

export interface Turn {
  prompt: string;
  resumeId: string | null;
  /** Chosen in the session, if the agent offers it there. */
  model?: string | null;
}

/** Our side of one turn: opens the session, sends the prompt, and answers what the agent asks. */
export class AcpClient {
  /** Why the turn cannot go on. */
  problem: string | null = null;
  isCancelled = false;
  /** The prompt has been sent. Updates before it replay the session's history. */
  hasPrompted = false;
  private readonly unanswered = new Map<unknown, string>();
  private queue: ReadableStreamDefaultController<AnyMessage> | undefined;
  private readonly incoming = new ReadableStream<AnyMessage>(
    {
      start: (controller) => {
        this.queue = controller;
      },
      cancel: () => {
        this.queue = undefined;
      },
    },
    { highWaterMark: MAX_WAITING_MESSAGES },
  );
  private answerChars = 0;
  private sendCancel: (() => Promise<void>) | undefined;

  constructor(private readonly turn: Turn) {}

  /** Ends the agent's input when the turn is over, however it went. */
  async run(input: AgentInput): Promise<void> {
    try {
      // Loaded here, since most commands and runs never need it.
      const { client } = await import('@agentclientprotocol/sdk');
      const writable = new WritableStream<AnyMessage>({ write: (message) => this.send(message, input) });
      // With no other handler, the SDK refuses requests for files and terminals as unknown methods.
      await client({ name: 'pullwright' })
        .onRequest('session/request_permission', object, ({ params }) => this.permission(params))
        .connectWith({ readable: this.incoming, writable }, (agent) => this.converse(agent));
    } catch (error) {
      // Where the cause is an error of the agent's, the driver has already reported that.
      this.problem ??= `gave an answer that the protocol does not allow (${messageOf(error)}); update it`;
    } finally {
      input.end();
    }
  }

  /** Takes a request or a response. For a response, gives the method that it answers, if we asked. */
  receive(message: JsonObject): string | undefined {
    const isRequest = 'method' in message;
    const method = isRequest ? undefined : this.unanswered.get(message.id);
    if (!isRequest && !this.unanswered.delete(message.id)) return undefined;
    if ((this.queue?.desiredSize ?? 1) <= 0) this.problem ??= 'sent requests faster than they can be answered';
    else this.queue?.enqueue((isRequest ? withoutPayload(message) : message) as AnyMessage);
    return method;
  }

  /** Whether a turn was under way, which the agent has now been asked to end. */
  cancel(): boolean {
    if (this.isCancelled) return false;
    this.isCancelled = true;
    this.sendCancel?.().catch(() => {});
    return this.sendCancel !== undefined;
  }

  close(): void {
    this.queue?.close();
    this.queue = undefined;
  }

  private async converse(agent: ClientContext): Promise<void> {
    const { protocolVersion, agentCapabilities = {} } = await agent.request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: { fs: { readTextFile: false, writeTextFile: false }, terminal: false },
    });
    if (protocolVersion !== PROTOCOL_VERSION) {
      this.problem = `does not speak version ${PROTOCOL_VERSION} of the protocol; use a release of it that does`;
      return;
    }
    const { prompt, resumeId, model } = this.turn;
    const { loadSession: canLoad, sessionCapabilities } = agentCapabilities;
    if (resumeId && !canLoad && !sessionCapabilities?.resume) {
      this.problem = 'cannot resume a session; remove ACP_SESSION_PATHS from its variables';
      return;
    }
    const place = { cwd: SANDBOX_WORKSPACE, mcpServers: [] };
    // Loading comes first, since Qwen Code announces both ways and has only that one.
    const resume = (sessionId: string) =>
      canLoad
        ? agent.request('session/load', { ...place, sessionId })
        : agent.request('session/resume', { ...place, sessionId });
    const opened = object(resumeId ? await resume(resumeId) : await agent.request('session/new', place));
    const sessionId = resumeId ?? text(opened.sessionId);
    const configId = model && optionOffering(model, opened.configOptions);
    if (configId) await agent.request('session/set_config_option', { sessionId, configId, value: model });
    if (this.isCancelled) return;
    this.sendCancel = () => agent.notify('session/cancel', { sessionId });
    await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] }).finally(() => {
      this.sendCancel = undefined;
    });
  }

  /** The sandbox is the boundary. "Always" comes second, since some agents write that choice into the repository. */
  private permission(request: JsonObject): RequestPermissionResponse {
    const options = objects(request.options);
    const [granted] = ['allow_once', 'allow_always'].flatMap((kind) => options.filter((one) => one.kind === kind));
    if (!granted || this.isCancelled) return { outcome: { outcome: 'cancelled' } };
    return { outcome: { outcome: 'selected', optionId: text(granted.optionId) } };
  }

  private send(message: AnyMessage, input: AgentInput): void {
    const line = `${JSON.stringify(message)}\n`;
    if (!('method' in message)) this.answerChars += line.length;
    else if ('id' in message) {
      this.unanswered.set(message.id, message.method);
      this.hasPrompted ||= message.method === 'session/prompt';
    }
    if (this.answerChars <= MAX_ANSWER_CHARS) input.write(line);
    else this.problem ??= 'sent more requests than one run may';
  }
}

/** A request may carry a whole file, and its answer needs only the choices. */
function withoutPayload({ jsonrpc, id, method, params }: JsonObject): JsonObject {
  return { jsonrpc, id, method, params: { options: object(params).options } };
}

/** The id of the session's setting for its model, if this one is among the choices, which may come in groups. */
function optionOffering(model: string, configOptions: unknown): string {
  const option = objects(configOptions).find(({ category }) => category === 'model');
  const choices = objects(option?.options).flatMap((choice) => [choice, ...objects(choice.options)]);
  return choices.some(({ value }) => value === model) ? text(option?.id) : '';
}
