import type { Command } from 'commander';
import { commaSeparated, examples, jsonOption, repeatable } from './options.js';

const actions = () => import('../actions/agent.js');

export function declareAgent(program: Command): void {
  const agent = program
    .command('agent')
    .description('set up coding agents and their accounts')
    .addHelpText('after', examples('agent list', 'agent add work --type claude', 'agent login work'));

  const add = agent
    .command('add')
    .description('add an agent')
    .argument('<alias>', 'its name in commands, and in llm-<alias> labels')
    .requiredOption(
      '--type <type>',
      'claude, codex, antigravity, opencode, vibe, gemini, qwen, copilot, acp or command',
    );
  withAgentOptions(add)
    .addHelpText(
      'after',
      examples(
        'agent add work --type claude --default',
        'agent add local --type codex --model qwen3 --provider-url http://127.0.0.1:8000/v1 --provider-key-stdin',
        "agent add mine --type command --command 'my-agent --yes' --env MY_AGENT_KEY",
      ),
    )
    .action(async (alias, options) => (await actions()).add(alias, options));

  agent
    .command('list')
    .description('list the configured agents, and those found on the machine')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).list(options));

  withAgentOptions(
    agent.command('update').description('change an agent; an empty value clears a field').argument('<alias>'),
  )
    .option('--remove-env <names>', 'remove variables', commaSeparated)
    .option('--remove-provider-key', 'forget its own key')
    .option('--enable', 'let it take tasks')
    .option('--disable', 'keep it, but give it no tasks')
    .addHelpText(
      'after',
      examples(
        'agent update work --models claude-opus-4-5=opus,claude-haiku-4-5=haiku',
        "agent update work --fallback ''",
      ),
    )
    .action(async (alias, options) => (await actions()).update(alias, options));

  agent
    .command('login')
    .description("run the agent's own login; do this on the service's machine")
    .argument('<alias>')
    .action(async (alias) => (await actions()).login(alias));

  agent
    .command('remove')
    .description('remove an agent')
    .argument('<alias>')
    .addOption(jsonOption())
    .action(async (alias, options) => (await actions()).remove(alias, options));
}

function withAgentOptions(command: Command): Command {
  return command
    .option('--command <line>', 'the shell line of the types command and acp')
    .option('--model <id>', 'its default model')
    .option('--models <id[=short],...>', 'all its models, with short names for llm-<alias>-<short>', commaSeparated)
    .option('--env <name[=value]>', 'a variable for its runs; a name alone takes your value; repeatable', repeatable)
    .option('--env-from <file>', 'variables from a .env file')
    .option('--config-path <dir>', 'the absolute path of an existing login')
    .option('--image <name>', 'its own Docker image')
    .option('--provider-url <url>', 'where the model gateway sends its requests')
    .option('--provider-key-stdin', 'read its key from a hidden prompt or standard input')
    .option('--provider-key-env <name>', 'take its key from this variable of yours')
    .option('--fallback <alias>', 'the agent that takes over at a usage limit')
    .option('--default', 'use it when a task names no agent')
    .addOption(jsonOption());
}
