import { type Command, Option } from 'commander';
import { commaSeparated, examples, jsonOption, maxCostOption } from './options.js';

export function declareImport(task: Command): void {
  const format = new Option('--format <format>', "default: by the file's name, else its content; text starts an agent");
  task
    .command('import')
    .description('turn a list or notes into issues, after a preview; none is created twice')
    .argument('<file>', 'a Markdown list, CSV or JSON with the fields title and body, or prose; - reads standard input')
    .requiredOption('--repo <repo>', 'a watched repository on a forge: owner/name or a URL')
    .option('-y, --yes', 'create the issues without asking')
    .addOption(format.choices(['markdown', 'csv', 'json', 'text']))
    .addOption(
      new Option('--reading <reading>', 'what counts as a task in Markdown').choices(['items', 'sections', 'tables']),
    )
    .option('--title-column <name>', 'default: the one that is named like a title')
    .option('--body-column <name>', 'default: the one that is named like a description')
    .option('--label <labels>', 'label the new issues; a trigger label starts the work', commaSeparated)
    .option('--agent <alias|type>', 'for prose; default: the default agent')
    .option('--model <id>', "for prose; default: the agent's own")
    .addOption(maxCostOption())
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'task import backlog.csv --repo acme/shop',
        'task import notes.txt --repo acme/shop --format text --label AI --yes',
      ),
    )
    .action(async (file, options) => (await import('../actions/import.js')).importTasks(file, options));
}
