import type { Command } from 'commander';
import { examples, jsonOption, maxCostOption, wholeNumber } from './options.js';
import { declareList, withAgentOptions } from './work-options.js';

const actions = () => import('../actions/plan.js');
const WAIT = 'wait for the planner, show the draft, and exit 1 if drafting failed';

export function declarePlan(program: Command): void {
  const plan = program
    .command('plan')
    .description('turn a description into issues, and implement them in dependency order')
    .addHelpText(
      'after',
      examples(
        'plan create acme/shop "Add gift cards" --wait',
        'plan refine 1 "Split the second issue" --wait',
        'plan approve 1',
      ),
    );
  const about = (name: string, description: string) =>
    plan.command(name).description(description).argument('<id>', "the plan's number").addOption(jsonOption());

  withAgentOptions(plan.command('create'))
    .description('have an agent draft a plan; nothing reaches the forge until it is approved')
    .argument('<description>', 'what should be built; - reads standard input')
    .addOption(maxCostOption())
    .option('--wait', WAIT)
    .addHelpText(
      'after',
      `\n--max-cost applies to each of the plan's tasks.\n${examples('plan create acme/shop - --wait < idea.md')}`,
    )
    .action(async (repo, description, options) => (await actions()).create(repo, description, options));

  declareList(plan, 'plans').action(async (options) => (await actions()).list(options));

  about('get', 'show a plan, its progress and its cost').action(async (id, options) =>
    (await actions()).get(id, options),
  );

  about('edit', "replace a draft's title and issues with those in a JSON file, as `plan get --json` prints it")
    .argument('<file>', '- reads standard input')
    .addHelpText('after', examples('plan get 1 --json > plan.json', 'plan edit 1 plan.json'))
    .action(async (id, file, options) => (await actions()).edit(id, file, options));

  about('refine', 'ask the planner to change the draft, or to explain it')
    .argument('<message>', '- reads standard input')
    .option('--wait', WAIT)
    .action(async (id, message, options) => (await actions()).refine(id, message, options));

  about('approve', 'create the issues on the forge, and start those that need no other')
    .alias('finalize')
    .option('--revision <number>', 'only if the draft is still this one', wholeNumber(0, 1e9))
    .action(async (id, options) => (await actions()).approve(id, options));

  about('skip', 'give up waiting for one issue, so that those that need it can start')
    .argument('<key>', "the issue's key, as `plan get` shows it")
    .action(async (id, key, options) => (await actions()).skip(id, key, options));

  for (const [name, description] of [
    ['pause', 'start no more of its issues; those under way go on'],
    ['resume', 'go on with a paused plan'],
    ['cancel', 'end a plan and stop its tasks; its issues and pull requests stay'],
  ] as const) {
    about(name, description).action(async (id, options) => (await actions()).control(`${name}Plan`, id, options));
  }
}
