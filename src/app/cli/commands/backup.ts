import { type Command, Option } from 'commander';
import { examples, jsonOption } from './options.js';

const actions = () => import('../actions/backup.js');

export function declareBackup(program: Command): void {
  program
    .command('export')
    .description("write this machine's instance to a file, without credentials; it may be running")
    .argument('<file>', 'such as backup.jsonl.gz; - writes to standard output')
    .option('--overwrite', 'replace the file if there is one')
    .addOption(jsonOption())
    .addHelpText('after', examples('export backup.jsonl.gz', 'export - > backup.jsonl.gz'))
    .action(async (file, options) => (await actions()).exportInstance(file, options));

  program
    .command('restore')
    .description('fill a stopped instance from an export')
    .argument('<file>', 'what `pullwright export` wrote')
    .option('--overwrite', 'replace the data of the instance that the export was made from')
    .addOption(jsonOption())
    .addHelpText('after', examples('restore backup.jsonl.gz', 'restore backup.jsonl.gz --overwrite'))
    .action(async (file, options) => (await actions()).restoreInstance(file, options));

  program
    .command('reset')
    .description('cancel all unfinished tasks, or delete the whole instance')
    .addOption(new Option('--queue', 'cancel every unfinished task; history and saved work stay').conflicts('full'))
    .option('--full', 'delete the database and the files of a stopped instance')
    .option('--yes', 'do not ask first')
    .addOption(jsonOption())
    .addHelpText('after', examples('reset --queue', 'reset --full'))
    .action(async (options) => (await actions()).reset(options));
}
