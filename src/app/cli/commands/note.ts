import type { Command } from 'commander';
import { commaSeparated, examples, jsonOption } from './options.js';

const actions = () => import('../actions/note.js');

const TEXT = 'what to remember; - reads standard input';
const PATHS = ['--paths <globs>', 'only for these files, such as src/api/**,docs', commaSeparated] as const;

export function declareNote(repo: Command, repoHelp: string): void {
  const note = repo
    .command('note')
    .description('keep notes that every task and review of a repository gets')
    .addHelpText('after', examples('repo note add acme/shop "Prices are whole cents"', 'repo note list acme/shop'));
  const command = (name: string, description: string) =>
    note.command(name).description(description).argument('<repo>', repoHelp).addOption(jsonOption());

  command('add', 'add a note')
    .argument('<text>', TEXT)
    .option(...PATHS)
    .action(async (reference, text, options) => (await actions()).add(reference, text, options));

  command('list', 'list the notes, and the lessons that agents propose').action(async (reference, options) =>
    (await actions()).list(reference, options),
  );

  command('edit', "change a note's text or paths")
    .argument('<id>')
    .argument('[text]', TEXT)
    .option(...PATHS)
    .action(async (reference, id, text, options) => (await actions()).edit(reference, id, text, options));

  command('accept', 'make a proposed lesson a note')
    .argument('<id>')
    .action(async (reference, id, options) => (await actions()).accept(reference, id, options));

  command('remove', 'remove a note, or turn a proposed lesson down')
    .argument('<id>')
    .action(async (reference, id, options) => (await actions()).remove(reference, id, options));
}
