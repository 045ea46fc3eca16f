import type { Command } from 'commander';
import { examples, jsonOption, wholeNumber } from './options.js';

const actions = () => import('../actions/overview.js');

export function declareOverview(program: Command): void {
  const work = program
    .command('work')
    .description('see what was asked for, with all its tasks, and what waits for a person')
    .addHelpText('after', examples('work attention', 'work list --state merged'));
  work
    .command('list')
    .description('list pieces of work, newest first')
    .option('--repo <repo>', 'only those of this repository')
    .option('--state <state>', 'working, waiting, needs_person, done, merged or closed')
    .option('--reason <reason>', 'only those that ended so, such as checks_failed')
    .option('--agent <alias>', 'only those that this agent worked on')
    .option('--search <text>', 'only those with this in their title')
    .option('--limit <number>', 'default: 50', wholeNumber(1, 500))
    .addOption(jsonOption())
    .action(async (options) => (await actions()).listWork(options));
  work
    .command('get')
    .description('show its tasks, its pull requests, its cost and what can be done now')
    .argument('<id>')
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).getWork(id, options));
  work
    .command('attention')
    .description('list all that waits for a person')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).listAttention(options));
  work
    .command('dismiss')
    .description('take an entry off that list, until something new happens to it')
    .argument('<id>', 'as `work attention` shows it')
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).dismissEntry(id, options));
  program
    .command('figures')
    .description('count pull requests opened, merged and closed, with their time and cost')
    .option('--repo <repo>', 'only those of this repository')
    .option('--days <number>', 'default: all', wholeNumber(1, 3660))
    .addOption(jsonOption())
    .addHelpText('after', examples('figures --days 30'))
    .action(async (options) => (await actions()).showFigures(options));
}
