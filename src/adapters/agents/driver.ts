import type { AgentEvent } from '../../contract/index.js';
import type { Exit } from '../sandboxes/index.js';

/** The standard input of an agent's process. */
export interface AgentInput {
  write(text: string): void;
  end(): void;
}

/** Turns a CLI's output into events. Stateful: one for each launch. */
export interface OutputParser {
  /** One line, without its end. A line past the size limit arrives cut. */
  stdout(line: string): AgentEvent[];
  stderr(line: string): AgentEvent[];
  /** The CLI has given its last answer, and waits only for its background jobs. */
  isIdle?(): boolean;
  /** After the sandbox is closed. Over a whole run there is exactly one `result` event. */
  end(exit: Exit): Promise<AgentEvent[]>;
}

/** Drives an agent over its standard input and output. One that speaks a two-way protocol keeps the input open. */
export interface AgentDriver extends OutputParser {
  /** Called once, as the process starts. */
  start(input: AgentInput): void;
  /** Asks the agent to end its turn. If it says true, the process gets a moment to do so before it is signalled. */
  cancel?(): boolean;
  /** The agent broke its protocol, so its process must be stopped. */
  isBroken?(): boolean;
  /** The agent says that it has finished even if the provider blocked or cut its last answer. */
  hidesCutAnswers?: boolean;
}

/** For a CLI that takes its whole prompt, and then only prints. */
export function lineDriver(prompt: string, parser: OutputParser): AgentDriver {
  return Object.assign(parser, {
    start(input: AgentInput) {
      input.write(prompt);
      input.end();
    },
  });
}
