import type { Command } from 'commander';
import { examples, jsonOption } from './options.js';

const profiles = () => import('../actions/extension.js');
const skills = () => import('../actions/skill.js');
const PROFILE = "the profile's name or id";

export function declareExtension(program: Command): void {
  declareProfiles(program);
  declareSkills(program);
}

function declareProfiles(program: Command): void {
  const extension = program
    .command('extension')
    .description('manage extension profiles: the MCP servers and skills that a task may be given')
    .addHelpText(
      'after',
      examples(
        'extension add docs.json',
        'extension token docs wiki',
        'task create acme/shop "Update the guide" --profile docs',
      ),
    );
  const ofProfile = (name: string, description: string) =>
    extension.command(name).description(description).argument('<profile>', PROFILE).addOption(jsonOption());

  extension
    .command('list')
    .description('list the profiles')
    .addOption(jsonOption())
    .action(async (options) => (await profiles()).list(options));
  extension
    .command('add')
    .description('make a profile from a JSON file')
    .argument('<file>', 'with name, and optionally enabled, agents, repositoryIds, servers and skills')
    .addOption(jsonOption())
    .action(async (file, options) => (await profiles()).add(file, options));
  ofProfile('get', 'show the current revision').action(async (profile, options) =>
    (await profiles()).get(profile, options),
  );
  ofProfile('update', 'save a new revision; the fields in a JSON file replace the current ones')
    .argument('<file>', 'as for add; tokens are kept')
    .action(async (profile, file, options) => (await profiles()).update(profile, file, options));
  ofProfile('token', "replace a server's bearer token, from a hidden prompt or standard input")
    .argument('<server>', "the server's name")
    .option('--remove', 'call the server without a token')
    .action(async (profile, server, options) => (await profiles()).token(profile, server, options));
  ofProfile('enable', 'switch it on, in a new revision').action(async (profile, options) =>
    (await profiles()).setEnabled(profile, true, options),
  );
  ofProfile('disable', 'switch it off, in a new revision').action(async (profile, options) =>
    (await profiles()).setEnabled(profile, false, options),
  );
  ofProfile('history', 'list its revisions').action(async (profile, options) =>
    (await profiles()).history(profile, options),
  );
  ofProfile('check', 'try its HTTPS servers; exits 1 if one cannot be reached').action(async (profile, options) =>
    (await profiles()).check(profile, options),
  );
  ofProfile('remove', 'delete it; running agents keep it').action(async (profile, options) =>
    (await profiles()).remove(profile, options),
  );
  extension
    .command('catalog')
    .description('list the MCP servers that the operator installed')
    .addOption(jsonOption())
    .action(async (options) => (await profiles()).catalog(options));
}

function declareSkills(program: Command): void {
  const imports = [
    'skill import review.tar.gz',
    'skill import --repo acme/skills --commit "$(git rev-parse HEAD)" --dir review',
  ];
  const skill = program
    .command('skill')
    .description('import skills for extension profiles')
    .addHelpText('after', examples(...imports, 'skill list'));
  skill
    .command('import')
    .description('import a skill from an archive, or from a watched repository')
    .argument('[file]', "a tar or tar.gz archive of the skill's folder")
    .option('--repo <repo>', 'a watched repository, instead of a file')
    .option('--commit <id>', 'all 40 characters of the commit; branches and tags are refused')
    .option('--dir <path>', "the folder with SKILL.md; default: the repository's root")
    .addOption(jsonOption())
    .addHelpText('after', examples(...imports))
    .action(async (file, options) => (await skills()).importSkill(file, options));
  skill
    .command('list')
    .description('list the imported skills, newest first')
    .addOption(jsonOption())
    .action(async (options) => (await skills()).list(options));
  skill
    .command('remove')
    .description('delete a skill that no profile has')
    .argument('<id>')
    .addOption(jsonOption())
    .action(async (id, options) => (await skills()).remove(id, options));
}
