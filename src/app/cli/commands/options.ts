import { InvalidArgumentError, Option } from 'commander';

export const jsonOption = () => new Option('--json', 'print JSON');

export const maxCostOption = () => new Option('--max-cost <usd>', 'spend cap, in US dollars').argParser(dollars);

export const sandboxOption = () =>
  new Option('--sandbox <kind>', 'default: PROPR_SANDBOX').choices(['bubblewrap', 'docker']);

export function examples(...commands: string[]): string {
  return `\nExamples:\n${commands.map((command) => `  pullwright ${command}`).join('\n')}`;
}

export function repeatable(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Repeatable too. */
export function commaSeparated(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...value.split(',').flatMap((item) => item.trim() || [])];
}

/** Repeatable too. */
export function assignment(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ''] = text.match(/^(\w+)=(.*)$/s) ?? [];
  if (!name) throw new InvalidArgumentError('Write it as NAME=value.');
  return { ...earlier, [name]: value };
}

export function wholeNumber(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${min} to ${max}.`);
  };
}

function dollars(text: string): number {
  if (/^(\d{1,9}|\d{0,9}\.\d+)$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give an amount such as 5 or 0.50.');
}
