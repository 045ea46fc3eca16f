import type { Command } from 'commander';
import { jsonOption, wholeNumber } from './options.js';

// What the commands for plans and goals have in common.

export function withAgentOptions(command: Command): Command {
  return command
    .argument('<repo>', 'a watched repository: owner/name, a URL or a folder')
    .option('--base <branch>', "default: the repository's default branch")
    .option('--agent <alias|type>', 'default: the default agent')
    .option('--model <id>', "default: the agent's own")
    .option('--effort <level>', 'how hard the model thinks, as in a level-<effort> label')
    .option('--idempotency-key <key>', 'repeating the command with this key starts no second one')
    .addOption(jsonOption());
}

export function declareList(parent: Command, things: string): Command {
  return parent
    .command('list')
    .description(`list ${things}, newest first`)
    .option('--repo <repo>', 'only those of this repository')
    .option('--limit <number>', 'how many', wholeNumber(1, 500), 50)
    .addOption(jsonOption());
}
