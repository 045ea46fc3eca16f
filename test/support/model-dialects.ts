/** The wire formats of the scripted model. */

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

interface Item {
  type?: string;
  role?: string;
  name?: string;
  content?: string | Item[];
}

interface Body {
  model: string;
  messages?: Item[];
  input?: string | Item[];
  contents?: { parts?: { functionResponse?: object }[] }[];
  tools?: (Item & { function?: Item; functionDeclarations?: Item[] })[];
}

export interface McpCall {
  server: string;
  tool: string;
  input: object;
}

interface Reply {
  body: Body;
  serial: number;
  say: string;
  run: string | McpCall | undefined;
  input?: object;
  tokens: Tokens;
}

const items = (value?: string | Item[]) => (Array.isArray(value) ? value : []);

function shellCall({ tools = [] }: Body, command: string | McpCall) {
  if (typeof command !== 'string') {
    return { name: command.server ? `mcp__${command.server}__${command.tool}` : command.tool, input: command.input };
  }
  const offered = tools.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool).map(({ name }) => name);
  const name = ['exec_command', 'bash', 'run_shell_command'].find((known) => offered.includes(known)) ?? 'Bash';
  return { name, input: name === 'exec_command' ? { cmd: command } : { command, description: 'Run a command' } };
}

function messages({ body, serial, say, run, input, tokens }: Reply) {
  const usage = {
    input_tokens: tokens.input,
    output_tokens: tokens.output,
    cache_read_input_tokens: tokens.cacheRead,
    cache_creation_input_tokens: tokens.cacheWrite,
  };
  const message = { id: `msg_${serial}`, type: 'message', role: 'assistant', model: body.model, stop_sequence: null };
  const call = run && { type: 'tool_use', id: `toolu_${serial}`, ...shellCall(body, run) };
  if (call) call.input = { ...call.input, ...input };
  const stop_reason = call ? 'tool_use' : 'end_turn';
  const index = say ? 1 : 0;
  const start = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  return {
    whole: {
      ...message,
      content: [...(say ? [{ type: 'text', text: say }] : []), ...(call ? [call] : [])],
      stop_reason,
      usage,
    },
    opening: [
      { type: 'message_start', message: start },
      ...(say ? [{ type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } }] : []),
    ],
    delta: (text: string) => ({ type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text } }),
    closing: [
      ...(say ? [{ type: 'content_block_stop', index: 0 }] : []),
      ...(call
        ? [
            { type: 'content_block_start', index, content_block: { ...call, input: {} } },
            {
              type: 'content_block_delta',
              index,
              delta: { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
            },
            { type: 'content_block_stop', index },
          ]
        : []),
      { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: tokens.output } },
      { type: 'message_stop' },
    ],
  };
}

function responsesCall(body: Body, serial: number, command: string | McpCall) {
  const ids = { id: `fc_${serial}`, call_id: `call_${serial}`, status: 'completed' };
  // Codex gives its newer models no shell or MCP tool, only one that runs JavaScript.
  if (items(body.input).some((item) => item.type === 'additional_tools')) {
    const input =
      typeof command === 'string'
        ? `text((await tools.exec_command(${JSON.stringify({ cmd: command })})).output)`
        : `text(ALL_TOOLS.map(({ name }) => name).join()); text(await tools.mcp__${command.server}__${command.tool}(${JSON.stringify(command.input)}))`;
    return { ...ids, type: 'custom_tool_call', name: 'exec', input };
  }
  if (typeof command !== 'string') {
    const { server, tool, input } = command;
    return { ...ids, type: 'function_call', namespace: `mcp__${server}`, name: tool, arguments: JSON.stringify(input) };
  }
  const { name, input } = shellCall(body, command);
  return { ...ids, type: 'function_call', name, arguments: JSON.stringify(input) };
}

function responses({ body, serial, say, run, tokens }: Reply) {
  const usage = {
    input_tokens: tokens.input + tokens.cacheRead,
    input_tokens_details: { cached_tokens: tokens.cacheRead },
    output_tokens: tokens.output,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: tokens.input + tokens.cacheRead + tokens.output,
  };
  const content = [{ type: 'output_text', text: say, annotations: [] }];
  const message = { type: 'message', id: `msg_${serial}`, role: 'assistant', status: 'completed', content };
  const call = run && responsesCall(body, serial, run);
  const output = [...(say ? [message] : []), ...(call ? [call] : [])];
  const whole = {
    id: `resp_${serial}`,
    object: 'response',
    created_at: 1,
    model: body.model,
    status: 'completed',
    output,
    usage,
  };
  const itemEvent = (stage: string, output_index: number, item: object) => ({
    type: `response.output_item.${stage}`,
    output_index,
    item,
  });
  return {
    whole,
    opening: [
      { type: 'response.created', response: { ...whole, status: 'in_progress', output: [], usage: null } },
      ...(say ? [itemEvent('added', 0, { ...message, content: [] })] : []),
    ],
    delta: (delta: string) => ({
      type: 'response.output_text.delta',
      item_id: message.id,
      output_index: 0,
      content_index: 0,
      delta,
    }),
    closing: [
      ...(say ? [itemEvent('done', 0, message)] : []),
      ...(call ? ['added', 'done'].map((stage) => itemEvent(stage, output.length - 1, call)) : []),
      { type: 'response.completed', response: whole },
    ],
  };
}

function completions({ body, serial, say, run, tokens }: Reply) {
  const usage = {
    prompt_tokens: tokens.input + tokens.cacheRead,
    prompt_tokens_details: { cached_tokens: tokens.cacheRead },
    completion_tokens: tokens.output,
    total_tokens: tokens.input + tokens.cacheRead + tokens.output,
  };
  const call = run && shellCall(body, run);
  const tool_calls = call
    ? [
        {
          index: 0,
          id: `call_${serial}`,
          type: 'function',
          function: { name: call.name, arguments: JSON.stringify(call.input) },
        },
      ]
    : undefined;
  const finish = call ? 'tool_calls' : 'stop';
  const base = { id: `chatcmpl-${serial}`, object: 'chat.completion.chunk', created: 1, model: body.model };
  const chunk = (delta: object, finish_reason: string | null = null) => ({
    ...base,
    choices: [{ index: 0, delta, finish_reason }],
  });
  const message = { role: 'assistant', content: say, tool_calls };
  return {
    whole: { ...base, object: 'chat.completion', choices: [{ index: 0, message, finish_reason: finish }], usage },
    opening: [chunk({ role: 'assistant' })],
    delta: (content: string) => chunk({ content }),
    closing: [...(call ? [chunk({ tool_calls })] : []), { ...chunk({}, finish), usage }, '[DONE]'],
  };
}

function gemini({ body, serial, say, run, tokens }: Reply) {
  const promptTokenCount = tokens.input + tokens.cacheRead;
  const usageMetadata = {
    promptTokenCount,
    cachedContentTokenCount: tokens.cacheRead,
    candidatesTokenCount: tokens.output,
    totalTokenCount: promptTokenCount + tokens.output,
  };
  const call = run && shellCall(body, run);
  const calls = call ? [{ functionCall: { name: call.name, args: call.input } }] : [];
  const piece = (parts: object[], finishReason?: string) => ({
    candidates: [{ content: { role: 'model', parts }, finishReason, index: 0 }],
    usageMetadata: finishReason ? usageMetadata : { promptTokenCount, totalTokenCount: promptTokenCount },
    modelVersion: body.model,
    responseId: `response-${serial}`,
  });
  return {
    whole: piece([...(say ? [{ text: say }] : []), ...calls], 'STOP'),
    opening: [],
    delta: (text: string) => piece([{ text }]),
    closing: [piece(call ? calls : [{ text: '' }], 'STOP')],
  };
}

export const dialects = {
  gemini: {
    answer: gemini,
    turn: ({ contents = [] }: Body) =>
      contents.flatMap(({ parts = [] }) => parts).filter((part) => part.functionResponse).length,
  },
  messages: {
    answer: messages,
    turn: (body: Body) =>
      items(body.messages)
        .flatMap((message) => items(message.content))
        .filter((block) => block.type === 'tool_result').length,
  },
  responses: {
    answer: responses,
    turn: (body: Body) => items(body.input).filter((item) => item.type?.endsWith('_call_output')).length,
  },
  completions: {
    answer: completions,
    turn: (body: Body) => items(body.messages).filter((message) => message.role === 'tool').length,
  },
};
