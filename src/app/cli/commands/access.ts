import { type Command, Option } from 'commander';
import { commaSeparated, examples, jsonOption, wholeNumber } from './options.js';

const actions = () => import('../actions/access.js');
const MEMBER = "a member's name, login or id";
const roleOption = () => new Option('--role <role>').choices(['administrator', 'member']);

export function declareAccess(program: Command): void {
  program
    .command('sign-in')
    .description('print a one-time link that signs a browser in to the web UI')
    .argument('[member]', `${MEMBER}; default: you`)
    .addOption(jsonOption())
    .addHelpText('after', examples('sign-in', 'sign-in mia'))
    .action(async (member, options) => (await actions()).signIn(member, options));

  declareMember(program.command('member').description('invite members, and set their roles and repositories'));
  declareToken(program.command('token').description('manage your personal API tokens'));

  program
    .command('audit')
    .description('show administrative changes and sign-ins, newest first')
    .option('--limit <number>', 'default: 50', wholeNumber(1, 500))
    .option('--before <id>', 'only those older than this one', wholeNumber(1, 2 ** 31 - 1))
    .addOption(jsonOption())
    .addHelpText('after', examples('audit --limit 200'))
    .action(async (options) => (await actions()).audit(options));
}

function declareMember(member: Command): void {
  member.addHelpText('after', examples('member invite Mia --repo acme/shop', 'member update mia --role administrator'));

  member
    .command('list')
    .description('list the members')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).listMembers(options));

  member
    .command('invite')
    .description('print a one-time link that adds a member; it lasts a week')
    .argument('<name>')
    .addOption(roleOption().default('member'))
    .option('--repo <repos>', 'the repositories that they may see and run work in', commaSeparated)
    .addOption(jsonOption())
    .action(async (name, options) => (await actions()).invite(name, options));

  member
    .command('invitations')
    .description('list the invitations that can still be used')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).listInvitations(options));

  member
    .command('uninvite')
    .description('withdraw an invitation')
    .argument('<id>')
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).uninvite(id, options));

  member
    .command('update')
    .description("change a member's name, role or repositories")
    .argument('<member>', MEMBER)
    .option('--name <name>')
    .addOption(roleOption())
    .option('--repo <repos>', "replaces their repositories; '' leaves none", commaSeparated)
    .addOption(jsonOption())
    .action(async (reference, options) => (await actions()).updateMember(reference, options));

  member
    .command('remove')
    .description('remove a member, with their sessions and tokens')
    .argument('<member>', MEMBER)
    .addOption(jsonOption())
    .action(async (reference, options) => (await actions()).removeMember(reference, options));
}

function declareToken(token: Command): void {
  token.addHelpText('after', examples('token create laptop --expires-in 90', 'token create prometheus --read-only'));

  token
    .command('create')
    .description('print a new token; it cannot be shown again')
    .argument('<name>')
    .option('--read-only', 'it can only read tasks and metrics')
    .option('--expires-in <days>', 'default: never', wholeNumber(1, 3650))
    .addOption(jsonOption())
    .action(async (name, options) => (await actions()).createToken(name, options));

  token
    .command('list')
    .description('list your tokens')
    .addOption(jsonOption())
    .action(async (options) => (await actions()).listTokens(options));

  token
    .command('revoke')
    .description('revoke a token')
    .argument('<id>')
    .addOption(jsonOption())
    .action(async (id, options) => (await actions()).revokeToken(id, options));
}
