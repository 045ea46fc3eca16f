const RETRY = /(?:run )?`pullwright task retry[^`]*`/g;
const COMMAND = /`pullwright [^`]+`|\bwith pullwright \w/;
/** One of our own options, as opposed to one in a command that the message quotes. */
const OPTION = /\b(?:with|add|use|give|pass|raise|set|or) `?--[a-z]{2,}/;
const FORGE_VARIABLES = /(?:for [\w ]+ )?set (?:GITEA_URL|GITEA_TOKEN|GH_TOKEN|GITLAB_URL|GITLAB_TOKEN)\b[^.;]*/g;

/**
 * A message for a reader who has no terminal: `retry` stands in for that command, and a clause that advises any other
 * is left out.
 */
export function withoutCommands(message: string, retry: string): string {
  const sentences = message
    .replace(RETRY, (typed) => (typed.startsWith('run') ? `use ${retry}` : retry))
    .split(/(?<=\.) /);
  return sentences
    .flatMap((sentence) => {
      const clauses = sentence.split(/(?=; |, (?:or|and) )/);
      const kept = clauses.filter((clause, at) => !COMMAND.test(clause) && !(at > 0 && OPTION.test(clause)));
      if (kept.length === clauses.length) return sentence;
      return kept.length > 0 && kept[0] === clauses[0] ? kept.join('').replace(/\.?$/, '.') : [];
    })
    .join(' ');
}

/** For the web UI, which has a button or a page for what the message advises. */
export function forBrowser(message: string): string {
  const advice = withoutCommands(message, 'Retry').replace(FORGE_VARIABLES, 'connect its forge under Settings');
  return advice || message;
}
