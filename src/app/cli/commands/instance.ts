import type { Command } from 'commander';
import { examples, jsonOption, wholeNumber } from './options.js';

const settingActions = () => import('../actions/setting.js');

export function declareInstance(program: Command): void {
  const setting = program
    .command('setting')
    .description('read and change instance settings')
    .addHelpText('after', examples('setting update daily_max_cost_usd 40', 'setting reset daily_max_cost_usd'));

  setting
    .command('list')
    .description('list the settings, and where each value comes from')
    .addOption(jsonOption())
    .action(async (options) => (await settingActions()).list(options));

  setting
    .command('update')
    .description('store a setting; it applies from the next run')
    .argument('<key>')
    .argument('<value>')
    .addOption(jsonOption())
    .action(async (key, value, options) => (await settingActions()).update(key, value, options));

  setting
    .command('reset')
    .description('return a setting to its default')
    .argument('<key>')
    .addOption(jsonOption())
    .action(async (key, options) => (await settingActions()).reset(key, options));

  program
    .command('inbox')
    .description('show what needs attention, newest first')
    .option('--unread', 'leave out what was marked as read')
    .option('--mark-read', 'mark what is shown as read')
    .option('--limit <number>', 'default: 50', wholeNumber(1, 500))
    .addOption(jsonOption())
    .addHelpText('after', examples('inbox --unread --mark-read'))
    .action(async (options) => (await import('../actions/inbox.js')).inbox(options));
}
