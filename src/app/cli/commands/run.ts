import { type Command, Option } from 'commander';
import { examples, jsonOption, maxCostOption, sandboxOption, wholeNumber } from './options.js';

const EXIT_STATUSES = `
Exit status:
  0  a complete change was published, with no failed check and no concern
  1  failed, cancelled, incomplete, or a check failed
  2  wrong usage or configuration
  3  the agent changed nothing, or only answered
  4  a person is needed: the change needs review, or the agent needs input`;

export function declareRun(program: Command): void {
  program
    .command('demo')
    .description('take a sample task to a finished change; needs no account or key')
    .option('--agent <alias|type>', 'use a real agent, such as claude, in place of the scripted stand-in')
    .option('--model <id>', "the real agent's model")
    .addOption(sandboxOption())
    .addOption(jsonOption())
    .addHelpText('after', examples('demo', 'demo --agent claude'))
    .action(async (options) => (await import('../actions/demo.js')).demo(options));

  program
    .command('run')
    .description('do one task now, without the service')
    .argument('<prompt>', 'what to do, with the title as its first line; - reads standard input')
    .requiredOption('--repo <dir|url>', 'the repository; a folder gets a new branch, and is otherwise untouched')
    .option('--base <branch>', "default: the folder's current branch, or the forge's default")
    .option('--agent <alias|type>', 'default: the default agent')
    .option('--model <id>', "default: the agent's own")
    .option('--agent-command <line>', 'a shell line to use as the agent; it gets the prompt on standard input')
    .addOption(sandboxOption())
    .addOption(new Option('--network <mode>', 'what the sandbox may reach').choices(['open', 'restricted']))
    .addOption(maxCostOption())
    .addOption(jsonOption())
    .addHelpText('after', EXIT_STATUSES)
    .addHelpText(
      'after',
      examples('run --repo . "Fix the failing test"', 'run --repo ../shop --agent codex --max-cost 2 - < task.md'),
    )
    .action(async (prompt, options) => (await import('../actions/run.js')).run(prompt, options));

  program
    .command('serve')
    .description('start the service: the API, intake and a worker')
    .option('--port <number>', '0 takes any free one (default: 4000)', wholeNumber(0, 65535))
    .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
    .addHelpText('after', examples('serve', 'serve --host 0.0.0.0 --port 8080'))
    .action(async (options) => (await import('../actions/serve.js')).serve({ role: 'serve', ...options }));

  program
    .command('worker')
    .description('start only a worker')
    .addHelpText('after', examples('worker'))
    .action(async () => (await import('../actions/serve.js')).serve({ role: 'worker' }));

  program
    .command('indexing-worker')
    .description("start only a worker that keeps the repositories' indexes up to date")
    .addHelpText('after', examples('indexing-worker'))
    .action(async () => (await import('../actions/serve.js')).serve({ role: 'indexing-worker' }));
}
