import type { Command } from 'commander';
import { examples, jsonOption, maxCostOption, repeatable, sandboxOption, wholeNumber } from './options.js';

export function declareReplay(program: Command): void {
  program
    .command('replay')
    .description("compare agents on a repository's own history; with none, find the usable commits for free")
    .requiredOption('--repo <dir|url>', 'the repository, which is left untouched')
    .option('--commits <number>', 'how many commits to go back (default: 50)', wholeNumber(1, 500))
    .option('--agent <alias|type[:model]>', 'an agent to try; repeatable', repeatable)
    .option('--agent-command <line>', 'a shell line to try as an agent; repeatable', repeatable)
    .addOption(sandboxOption())
    .addOption(maxCostOption())
    .option('--diffs', "also print each usable commit's diff, and every agent's")
    .option('--yes', 'do not ask before spending')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      "\n--max-cost covers the whole replay, and defaults to one task's cap.\nThe same command continues a replay that was stopped.",
    )
    .addHelpText(
      'after',
      examples('replay --repo .', 'replay --repo . --agent claude:opus --agent codex --max-cost 40'),
    )
    .action(async (options) => (await import('../actions/replay.js')).replay(options));
}
