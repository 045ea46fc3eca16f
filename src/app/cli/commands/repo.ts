import type { Command } from 'commander';
import { declareNote } from './note.js';
import { commaSeparated, examples, jsonOption, repeatable } from './options.js';
import { declareIndexCommands } from './search.js';
import { declareBranches } from './views.js';

const actions = () => import('../actions/repo.js');
const REPO = 'owner/name, a URL or a folder';

export function declareRepo(program: Command): void {
  const repo = program
    .command('repo')
    .description('choose the repositories that the service works on')
    .addHelpText('after', examples('repo add https://github.com/acme/shop', 'repo list'));

  repo
    .command('add')
    .description('watch a repository, and create the trigger label')
    .argument('<url|dir>', REPO)
    .option('--forge <kind>', 'github, gitea or gitlab, where the address does not tell')
    .option('--backfill', 'also start the issues that are already labelled')
    .addOption(jsonOption())
    .addHelpText('after', examples('repo add https://github.com/acme/shop --backfill', 'repo add .'))
    .action(async (source, options) => (await actions()).add(source, options));

  repo
    .command('list')
    .description('list the watched repositories')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).list(options));

  repo
    .command('set')
    .description("change a repository's sandbox or default agent")
    .argument('<repo>', REPO)
    .option('--agent <alias[:model]>', "its default agent; '' leaves the choice to the instance")
    .option('--image <name>', 'its own Docker image')
    .option('--no-image', 'use the default image')
    .option('--forward <name=port:host:port>', 'forward a port of the sandbox to a server; repeatable', repeatable)
    .option('--remove-forward <names>', 'stop forwarding', commaSeparated)
    .option('--allow-host <hosts>', 'allow hosts in restricted mode', commaSeparated)
    .option('--remove-host <hosts>', 'stop allowing them', commaSeparated)
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'repo set acme/shop --forward postgres=5432:127.0.0.1:5432',
        'repo set acme/shop --image acme/agent --allow-host api.example.com',
      ),
    )
    .action(async (reference, options) => (await actions()).set(reference, options));

  repo
    .command('tracker')
    .description("take a repository's issues from Linear, or show where they come from")
    .argument('<repo>', REPO)
    .option('--linear <team[/project]>', "a team's key, or one of its projects")
    .option('--allow <people>', 'whose label counts: email addresses, or "members"', commaSeparated)
    .option('--forge', "use the forge's own issues again")
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'repo tracker acme/shop --linear ENG --allow ada@acme.com,bob@acme.com',
        'repo tracker acme/shop --linear ENG/Checkout --allow members',
      ),
    )
    .action(async (reference, options) => (await import('../actions/tracker.js')).choose(reference, options));

  repo
    .command('remove')
    .description('stop watching a repository and forget its secrets; its tasks stay')
    .argument('<repo>', REPO)
    .addOption(jsonOption())
    .action(async (reference, options) => (await actions()).remove(reference, options));

  declareIndexCommands(repo);
  declareBranches(repo);
  declareNote(repo, REPO);
  declareSecret(repo.command('secret').description("manage secrets for a repository's setup and checks"));
}

function declareSecret(secret: Command): void {
  secret
    .command('set')
    .description('store a secret, read from a hidden prompt or standard input')
    .argument('<repo>', REPO)
    .argument('<name>', 'the environment variable that holds it')
    .option('--for-agent', "also put it in the agent's environment")
    .addOption(jsonOption())
    .addHelpText('after', examples('repo secret set acme/shop NPM_TOKEN < token.txt'))
    .action(async (reference, name, options) => (await actions()).setSecret(reference, name, options));

  secret
    .command('list')
    .description('list the names of the secrets')
    .argument('<repo>', REPO)
    .addOption(jsonOption())
    .action(async (reference, options) => (await actions()).listSecrets(reference, options));

  secret
    .command('remove')
    .description('forget a secret')
    .argument('<repo>', REPO)
    .argument('<name>')
    .addOption(jsonOption())
    .action(async (reference, name, options) => (await actions()).removeSecret(reference, name, options));
}
