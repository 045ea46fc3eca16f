import type { Command } from 'commander';
import { examples, jsonOption, wholeNumber } from './options.js';

const actions = () => import('../actions/views.js');

export function declareStatus(program: Command): void {
  program
    .command('status')
    .description('show what runs, what needs attention and what it costs')
    .option('--days <number>', 'default: 7', wholeNumber(1, 366))
    .addOption(jsonOption())
    .addHelpText('after', examples('status', 'status --days 30 --json'))
    .action(async (options) => (await actions()).status(options));
}

export function declareTaskViews(task: Command, idHelp: string): void {
  task
    .command('instruction')
    .description('print what a task was asked to do')
    .argument('<id>', idHelp)
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).instruction(id, options));

  task
    .command('changes')
    .description('list the files that a task changed')
    .argument('<id>', idHelp)
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).changes(id, options));

  task
    .command('diff')
    .description("print a task's change")
    .argument('<id>', idHelp)
    .argument('[paths...]', 'default: every changed file')
    .option('--json', 'print a JSON array of {path, patch}')
    .addHelpText('after', examples('task diff 3f2a', 'task diff 3f2a src/cart.ts'))
    .action(async (id, paths, options) => (await actions()).diff(id, paths, options));

  task
    .command('hosts')
    .description("list the hosts that a task's sandbox was refused")
    .argument('<id>', idHelp)
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).hosts(id, options));

  task
    .command('allow')
    .description('allow a host; the next connection of a running task succeeds')
    .argument('<id>', idHelp)
    .argument('<host>', 'with :PORT unless that is 80 or 443')
    .option('--for-repo', 'for every task of its repository, not only this one')
    .option('--retry', 'if the task has ended, retry it')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples('task allow 3f2a api.example.com', 'task allow 3f2a api.example.com --for-repo --retry'),
    )
    .action(async (id, host, options) => (await actions()).allow(id, host, options));
}

export function declareBranches(repo: Command): void {
  repo
    .command('branches')
    .description("list a repository's branches, the default one first")
    .argument('<repo>')
    .option('--search <text>', 'only those with this in their name')
    .addOption(jsonOption())
    .action(async (reference, options) => (await actions()).branches(reference, options));
}
