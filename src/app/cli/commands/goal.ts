import { type Command, InvalidArgumentError, Option } from 'commander';
import { examples, jsonOption, maxCostOption } from './options.js';
import { declareList, withAgentOptions } from './work-options.js';

const actions = () => import('../actions/goal.js');
const WAIT = 'show its rounds until it ends, and exit 0 if it is done, 4 if it needs a person, else 1';
const UNIT_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

function deadline(text: string): string {
  const [, amount, unit = ''] =
    text
      .trim()
      .toLowerCase()
      .match(/^(\d{1,5}(?:\.\d+)?) ?([mhd])$/) ?? [];
  const isTime = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d/.test(text);
  const at = amount ? Date.now() + Number(amount) * (UNIT_MS[unit] ?? 0) : isTime && Date.parse(text);
  if (at) return new Date(at).toISOString();
  throw new InvalidArgumentError('Give a span such as 90m, 8h or 2d, or a time such as 2030-01-31T08:00.');
}

const deadlineOption = () =>
  new Option('--deadline <when>', 'stop then: 8h, 2d, or a time in your zone such as 2030-01-31T08:00').argParser(
    deadline,
  );

export function declareGoal(program: Command): void {
  const goal = program
    .command('goal')
    .description('work toward an objective in rounds, on one branch and one draft pull request')
    .addHelpText(
      'after',
      examples(
        'goal create acme/shop "Port the tests to Vitest" --max-cost 30 --deadline 8h',
        'goal send 1 "Leave the browser tests alone"',
      ),
    );
  const about = (name: string, description: string) =>
    goal.command(name).description(description).argument('<id>', "the goal's number").addOption(jsonOption());

  withAgentOptions(goal.command('create'))
    .description('start a goal')
    .argument('<objective>', 'what must be true in the end, with the title as its first line; - reads standard input')
    .addOption(maxCostOption())
    .addOption(deadlineOption())
    .option('--wait', WAIT)
    .action(async (repo, objective, options) => (await actions()).create(repo, objective, options));

  declareList(goal, 'goals').action(async (options) => (await actions()).list(options));

  about('get', 'show a goal, with its rounds and messages')
    .option('--wait', WAIT)
    .action(async (id, options) => (await actions()).get(id, options));

  about('send', 'give the agent a message at its next round')
    .argument('<message>', '- reads standard input')
    .option('--now', 'stop the agent to hand it over at once; its files and session are kept')
    .action(async (id, message, options) => (await actions()).send(id, message, options));

  about('pause', 'stop the agent, keeping its files and its session').action(async (id, options) =>
    (await actions()).control('pauseGoal', id, options),
  );

  about('resume', 'go on with a goal that is paused, stopped, failed or cancelled, or needs input')
    .addOption(maxCostOption())
    .addOption(deadlineOption())
    .option('--wait', WAIT)
    .addHelpText('after', `\n--max-cost is the new total.\n${examples('goal resume 1 --max-cost 50')}`)
    .action(async (id, options) => (await actions()).resume(id, options));

  about('cancel', 'end a goal; its branch and pull request stay').action(async (id, options) =>
    (await actions()).control('cancelGoal', id, options),
  );
}
