import type { Command } from 'commander';
import { declareImport } from './import.js';
import { commaSeparated, examples, jsonOption, maxCostOption, wholeNumber } from './options.js';
import { declareTaskViews } from './views.js';

const actions = () => import('../actions/task.js');
const ID = "the task's id, or a start of it that no other has";
const WAIT = 'show its progress until it ends, and exit as `run` does';

export function declareTask(program: Command): void {
  const task = program
    .command('task')
    .description("start, follow and stop the service's tasks")
    .addHelpText('after', examples('task create acme/shop "Fix the failing test"', 'task list --state failed'));

  task
    .command('create')
    .description('start a task')
    .argument('<repo>', 'a watched repository: owner/name, a URL or a folder')
    .argument('<prompt>', 'what to do, with the title as its first line; - reads standard input')
    .option('--base <branch>', "default: the repository's default branch")
    .option('--agent <alias|type>', 'default: the default agent')
    .option('--model <id>', "default: the agent's own")
    .option('--effort <level>', 'how hard the model thinks, as in a level-<effort> label')
    .addOption(maxCostOption())
    .option('--profile <name>', 'give it the current revision of this extension profile')
    .option('--allow-write', "include the profile's write servers")
    .option('--idempotency-key <key>', 'repeating the command with this key starts no second task')
    .option('--wait', WAIT)
    .addOption(jsonOption())
    .addHelpText('after', examples('task create acme/shop "Fix the failing test" --wait', 'task create . - < task.md'))
    .action(async (repo, prompt, options) => (await actions()).create(repo, prompt, options));

  declareImport(task);

  task
    .command('list')
    .description('list tasks, newest first')
    .option('--repo <repo>', 'only those of this repository')
    .option('--state <states>', 'only those in these states, such as running,waiting', commaSeparated)
    .option('--outcome <outcomes>', 'only those that ended so, such as needs_review,needs_input', commaSeparated)
    .option('--agent <alias>', 'only those of this agent')
    .option('--search <text>', 'only those with this in their title')
    .option('--limit <number>', 'default: 50, or all with --json', wholeNumber(1, 1_000_000))
    .addOption(jsonOption())
    .action(async (options) => (await actions()).list(options));

  task
    .command('get')
    .description('show a task and its timeline')
    .argument('<id>', ID)
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).get(id, options));

  task
    .command('logs')
    .description('print what the agent, setup and checks wrote')
    .argument('<id>', ID)
    .option('-f, --follow', 'keep printing until the task ends')
    .option('--json', 'print a JSON array; with --follow, one JSON object a line')
    .action(async (id, options) => (await actions()).logs(id, options));

  declareTaskViews(task, ID);

  task
    .command('stop')
    .description('stop a task; its files are saved')
    .argument('<id>', ID)
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).stop(id, options));

  task
    .command('retry')
    .description('start a new task from the saved work of one that has ended unfinished')
    .argument('<id>', ID)
    .option('--agent <alias|type>', "default: the task's")
    .option('--model <id>', "default: the task's, or the other agent's own")
    .option('--allow-secret', "publish past the secret scanner's false alarms; this is recorded")
    .option('--allow-finding <number...>', 'publish past only these of its findings')
    .addOption(maxCostOption())
    .option('--wait', WAIT)
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).retry(id, options));

  task
    .command('reply')
    .description("answer a task's question, or steer one that runs")
    .argument('<id>', ID)
    .argument('<text>', 'what to tell the agent; - reads standard input')
    .option('--wait', WAIT)
    .addOption(jsonOption())
    .addHelpText('after', examples('task reply 3f2a "Use euros" --wait'))
    .action(async (id, text, options) => (await actions()).reply(id, text, options));

  task
    .command('followup')
    .description("ask for a further change, or an answer, on a task's pull request or branch")
    .argument('<id>', ID)
    .argument('<prompt>', 'what to do; - reads standard input')
    .option('--agent <alias|type>', "default: the pull request's")
    .option('--model <id>', "default: the pull request's")
    .addOption(maxCostOption())
    .option('--wait', WAIT)
    .addOption(jsonOption())
    .addHelpText('after', examples('task followup 3f2a "Add a test for the empty cart" --wait'))
    .action(async (id, prompt, options) => (await actions()).followUp(id, prompt, options));

  task
    .command('revert')
    .description("undo a task's change with a new commit on its branch")
    .argument('<id>', ID)
    .option('--head <commit>', 'refuse unless the branch is at this commit; default: where it is now')
    .option('--wait', WAIT)
    .addOption(jsonOption())
    .addHelpText('after', examples('task revert 3f2a --wait', 'task revert 3f2a --head 9c41d7e'))
    .action(async (id, options) => (await actions()).revert(id, options));
}
