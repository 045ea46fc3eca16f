import type { TestResult } from '../runs/index.js';

const MAX_NAMED = 5;

export const quoted = (text: string) =>
  `\`${text
    .replace(/[`\s]+/g, ' ')
    .trim()
    .slice(0, 200)}\``;

export function listed(names: string[], limit = MAX_NAMED): string {
  const distinct = [...new Set(names)];
  const more = distinct.length - limit;
  return distinct.slice(0, limit).map(quoted).join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export const nameOf = ({ name, file }: TestResult) => (file && !name.includes(file) ? `${file}: ${name}` : name);

export const listedTests = (tests: TestResult[], limit?: number) => listed(tests.map(nameOf), limit);
