const RETRY = /(?:run )?`pullwright task retry[^`]*`/g;
const COMMAND = /`pullwright [^`]+`|(?<!\w)--[a-z]{2,}/;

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
      const kept = clauses.filter((clause) => !COMMAND.test(clause));
      if (kept.length === clauses.length) return sentence;
      return kept.length > 0 && kept[0] === clauses[0] ? kept.join('').replace(/\.?$/, '.') : [];
    })
    .join(' ');
}
