import { variable } from '../../../platform/config/index.js';
import type { AgentType } from '../adapter.js';
import { lineDriver, type OutputParser } from '../driver.js';
import { head, RunReport, tail } from '../output/run-report.js';
import { shellCommand } from '../shell-command.js';

const SUMMARY_LIMIT = 100_000;

const variables = {
  COMMAND_TIMEOUT_MS: variable.milliseconds('How long an agent of the `command` type may run.', 86_400_000),
};

function commandParser(): OutputParser {
  const report = new RunReport('The agent command');
  let printed = '';
  return {
    stdout(line) {
      printed += `${head(line, SUMMARY_LIMIT - 2)}\n`;
      if (printed.length > 2 * SUMMARY_LIMIT) printed = tail(printed, SUMMARY_LIMIT);
      return [{ type: 'text', text: `${line}\n` }];
    },
    stderr(line) {
      report.remember(line);
      return [];
    },
    async end(exit) {
      report.finished = true;
      report.summarize(tail(printed, SUMMARY_LIMIT));
      return report.end(exit);
    },
  };
}

export const command: AgentType = {
  name: 'command',
  variables,
  configure: (environment) => ({
    cli: null,
    models: {},
    defaultModel: null,
    efforts: [],
    hosts: [],
    sessionPaths: [],
    timeoutMs: environment.read(variables).COMMAND_TIMEOUT_MS,
    // A script does its one job, whatever it is asked.
    analysisTimeoutMs: 0,
    protocols: ['openai', 'anthropic', 'mistral'],
    serviceProtocols: () => [],
    needsCredentials: false,
    billingOfVariable: () => null,
    login: null,
    launch: ({ prompt, model, effort, endpoints }, context) => ({
      command: shellCommand({ model, effort, endpoints }, context),
      homeFiles: {},
      driver: lineDriver(prompt, commandParser()),
    }),
  }),
};
