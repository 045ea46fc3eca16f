import { type Command, Option } from 'commander';
import { examples, jsonOption, wholeNumber } from './options.js';

const actions = () => import('../actions/search.js');
const REPO = 'owner/name, a URL or a folder';

export function declareIndexCommands(repo: Command): void {
  repo
    .command('index')
    .description("update a repository's index now")
    .argument('<repo>', REPO)
    .option('--incremental', 'read only the files that changed (the default)')
    .addOption(new Option('--full', 'read every file again').conflicts('incremental'))
    .option('--wait', 'wait until it is done, and exit with 1 if it failed')
    .addOption(jsonOption())
    .addHelpText('after', examples('repo index acme/shop --wait', 'repo index acme/shop --full'))
    .action(async (reference, options) => (await actions()).index(reference, options));

  repo
    .command('status')
    .description("show the state of the repositories' indexes")
    .argument('[repo]', `${REPO}; default: all`)
    .addOption(jsonOption())
    .action(async (reference, options) => (await actions()).status(reference, options));

  repo
    .command('search')
    .description("rank a repository's files for a request")
    .argument('<repo>', REPO)
    .argument('<words...>', 'words, names or a whole request')
    .option('--limit <number>', 'default: 10', wholeNumber(1, 100))
    .addOption(jsonOption())
    .addHelpText('after', examples('repo search acme/shop "refunds round the wrong way"'))
    .action(async (reference, words, options) => (await actions()).search(reference, words, options));
}
