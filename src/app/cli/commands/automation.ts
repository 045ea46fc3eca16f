import { type Command, Option } from 'commander';
import { commaSeparated, examples, jsonOption, maxCostOption, repeatable, wholeNumber } from './options.js';

const actions = () => import('../actions/automation.js');
const runActions = () => import('../actions/automation-run.js');
const EXIT_STATUS =
  '\nExit status with --wait: 0 completed, 2 timed out, 3 skipped or deferred, 4 awaiting approval, 1 otherwise.';

function withFields(command: Command): Command {
  return command
    .option('--repo <repo>', 'a watched repository; repeatable, up to 10', repeatable)
    .option('--schedule <cron>', 'five fields in UTC, such as "0 6 * * 1-5"')
    .addOption(
      new Option('--autonomy <mode>', 'only report (the default), act after approval, or act at once').choices([
        'dry_run',
        'preview',
        'auto',
      ]),
    )
    .option('--capability <names>', "web, or propr_mcp to read the service's tasks and plans", commaSeparated)
    .option('--file <path>', 'a text file for the agent; repeatable, up to 10', repeatable)
    .option('--earlier-reports <number>', 'how many the agent is shown', wholeNumber(0, 5))
    .option('--agent <alias|type>', 'default: the default agent')
    .option('--model <id>', "default: the agent's own")
    .addOption(maxCostOption())
    .option('--profile <name>', 'the current revision of this extension profile')
    .option('--allow-write', "give the action phase the profile's write servers")
    .option('--no-allow-write', 'keep them from it (the default)');
}

const withWait = (command: Command) =>
  command
    .option('--wait', 'wait for the report, or for the end of the actions')
    .option('--timeout <seconds>', 'with --wait, stop waiting after this long', wholeNumber(1, 604_800))
    .addHelpText('after', EXIT_STATUS);

export function declareAutomation(program: Command): void {
  const automation = program
    .command('automation')
    .description('save prompts that report, and may act, on a schedule or on demand')
    .addHelpText(
      'after',
      examples(
        'automation create "Stale docs" "Which docs no longer match the code?" --repo acme/shop --schedule "0 6 * * 1"',
        'automation run 1 --wait',
        'automation update 1 --autonomy preview --schedule ""',
      ),
    );
  const command = (name: string, description: string) =>
    automation.command(name).description(description).addOption(jsonOption());
  const about = (name: string, description: string) =>
    command(name, description).argument('<id>', "the automation's number");
  const aboutRun = (name: string, description: string) =>
    command(name, description).argument('<run>', "the run's number");
  const limit = () => new Option('--limit <number>', 'how many').argParser(wholeNumber(1, 500)).default(50);

  withFields(command('create', 'save an automation'))
    .argument('<name>')
    .argument('<prompt>', '- reads standard input')
    .action(async (name, prompt, options) => (await actions()).create(name, prompt, options));
  command('list', 'list your automations, newest first')
    .addOption(limit())
    .action(async (options) => (await actions()).list(options));
  about('get', 'show an automation').action(async (id, options) => (await actions()).get(id, options));
  withFields(about('update', 'change the given fields; "" clears a text, and 0 a number'))
    .option('--name <name>')
    .option('--prompt <text>', '- reads standard input')
    .action(async (id, options) => (await actions()).update(id, options));
  about('pause', 'stop its schedule').action(async (id, options) => (await actions()).enable(id, false, options));
  about('resume', 'go on with its schedule').action(async (id, options) => (await actions()).enable(id, true, options));
  about('remove', 'delete it and its runs').action(async (id, options) => (await actions()).remove(id, options));

  withWait(about('run', 'run it now'))
    .option('--idempotency-key <key>', 'repeating the command with this key starts no second run')
    .action(async (id, options) => (await runActions()).run(id, options));
  about('runs', 'list its runs, newest first')
    .addOption(limit())
    .action(async (id, options) => (await runActions()).list(id, options));
  withWait(aboutRun('report', 'show a run, with its reports and actions')).action(async (id, options) =>
    (await runActions()).call('getAutomationRun', id, options),
  );
  withWait(aboutRun('approve', 'let a run act on its report')).action(async (id, options) =>
    (await runActions()).call('approveAutomationRun', id, options),
  );
  aboutRun('reject', 'end a run that awaits approval').action(async (id, options) =>
    (await runActions()).call('rejectAutomationRun', id, options),
  );
  aboutRun('cancel', 'end a run, and stop its tasks').action(async (id, options) =>
    (await runActions()).call('cancelAutomationRun', id, options),
  );
}
