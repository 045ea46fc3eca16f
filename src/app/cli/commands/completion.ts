import { Argument, type Command } from 'commander';

/** Each asks the command itself, so an upgrade needs no new script. With no answer, the shell offers files. */
const scripts: Record<string, string> = {
  bash: `_pullwright() {
  mapfile -t COMPREPLY < <(pullwright __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _pullwright pullwright`,
  zsh: `_pullwright() {
  local -a found
  found=(\${(f)"$(pullwright __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _pullwright pullwright`,
  fish: `complete -c pullwright -a '(pullwright __complete -- (commandline -opc)[2..] (commandline -ct | string collect --allow-empty) 2>/dev/null)'`,
};

/** What can stand in place of the last word, which is the one being typed. */
export function completions(program: Command, words: string[]): string[] {
  const typing = words.at(-1) ?? '';
  let command = program;
  let position = 0;
  let valueChoices: readonly string[] | null = null;
  // Bash makes three words of `--name=value`.
  for (const word of words.slice(0, -1).filter((each) => each !== '=')) {
    const option = command.options.find(({ long, short }) => word === long || word === short);
    const child = command.commands.find((each) => each.name() === word);
    if (valueChoices) valueChoices = null;
    else if (option?.required) valueChoices = option.argChoices ?? [];
    else if (child) command = child;
    else if (!word.startsWith('-')) position++;
  }
  const help = command.createHelp();
  const candidates = typing.startsWith('-')
    ? help.visibleOptions(command).flatMap(({ long }) => long ?? [])
    : [
        ...help.visibleCommands(command).map((each) => each.name()),
        ...(command.registeredArguments[position]?.argChoices ?? []),
      ];
  return (valueChoices ?? candidates).filter((candidate) => candidate.startsWith(typing));
}

export function declareCompletion(program: Command): void {
  const print = (lines: string[]) => void process.stdout.write(lines.map((line) => `${line}\n`).join(''));

  program
    .command('completion')
    .description('print the script that makes Tab complete commands and options')
    .addArgument(new Argument('<shell>').choices(Object.keys(scripts)))
    .addHelpText(
      'after',
      "\nExamples, for the shell's start-up file:\n  source <(pullwright completion bash)\n  source <(pullwright completion zsh)\n  pullwright completion fish | source",
    )
    .action((shell) => print([scripts[shell] ?? '']));

  program
    .command('__complete', { hidden: true })
    .argument('[words...]')
    .action((words) => print(completions(program, words)));
}
