import { Argument, type Command, Option } from 'commander';
import { examples, jsonOption } from './options.js';

const actions = () => import('../actions/connections.js');
const forgeArgument = () => new Argument('<forge>').choices(['github', 'gitea', 'gitlab']);

export function declareConnections(program: Command): void {
  const forge = program
    .command('forge')
    .description('connect GitHub, Gitea or GitLab, without a restart')
    .addHelpText(
      'after',
      examples('forge connect gitea --url https://git.example.com', 'forge connect github --client-id Iv1.8a61f9b3'),
    );

  forge
    .command('list')
    .description('show how each forge is connected')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).listForges(options));

  forge
    .command('connect')
    .description('store a token, read from a hidden prompt or standard input')
    .addArgument(forgeArgument())
    .option('--url <address>', "the address of Gitea or GitLab, or the API's of GitHub Enterprise")
    .option('--client-id <id>', 'store this OAuth client for sign-in instead; what is read is then its secret')
    .addOption(jsonOption())
    .action(async (kind, options) => (await actions()).connectForge(kind, options));

  forge
    .command('disconnect')
    .description("forget a forge's stored credentials")
    .addArgument(forgeArgument())
    .addOption(jsonOption())
    .action(async (kind, options) => (await actions()).disconnectForge(kind, options));

  const webhook = program
    .command('inbox-webhook')
    .description('send inbox items to Slack, or to any address')
    .addHelpText('after', examples('inbox-webhook set --format slack --min-severity warning'));

  webhook
    .command('set')
    .description('store the address, read from a hidden prompt or standard input')
    .addOption(new Option('--format <format>').choices(['json', 'slack']).default('json'))
    .addOption(new Option('--min-severity <severity>').choices(['info', 'warning', 'error']).default('info'))
    .addOption(jsonOption())
    .action(async (options) => (await actions()).setWebhook(options));

  webhook
    .command('get')
    .description('show where items go, and why the latest delivery failed')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).getWebhook(options));

  webhook
    .command('remove')
    .description('stop sending')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).removeWebhook(options));
}
