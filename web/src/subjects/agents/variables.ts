import { PullwrightError } from '../../contract';

export const variablesText = (variables: Record<string, string>) =>
  Object.entries(variables)
    .map(([name, value]) => `${name}=${value}`)
    .join('\n');

/** One NAME=value a line; the value is all that follows the first `=`, without the spaces around it. */
export function parseVariables(text: string): Record<string, string> {
  const variables = new Map<string, string>();
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    if (!line.trim()) continue;
    const [, name, value = ''] = /^(\w+)\s*=(.*)$/s.exec(line.trim()) ?? [];
    // The line is not quoted, since it may be a secret.
    if (!name || variables.has(name)) {
      const fault = name ? `repeats ${name}; keep one` : 'is not NAME=value; correct or remove it';
      throw new PullwrightError('invalid_input', `Line ${index + 1} of the variables ${fault}.`);
    }
    variables.set(name, value.trim());
  }
  return Object.fromEntries(variables);
}
