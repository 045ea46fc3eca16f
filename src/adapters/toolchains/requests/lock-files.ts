/** The package manager that a lock file implies, and the versions that leave a file of that format as it is. */
interface LockFile {
  tool: string;
  /** A function where that depends on the file's first lines. */
  specs: string[] | ((head: string) => string[]);
}

const PNPM_BY_FORMAT: Record<string, string[]> = {
  '5.3': ['6'],
  '5.4': ['7'],
  '6.0': ['8'],
  '6.1': ['8'],
  // 9 refuses settings in pnpm-workspace.yaml, and 11 refuses build scripts that are not listed there.
  '9.0': ['10', '>=9'],
};

const YARN_BY_FORMAT: Record<string, string[]> = {
  '4': ['>=2 <3.1'],
  '5': ['3.1'],
  '6': ['^3.2'],
  '8': ['>=4 <4.14'],
};

function pnpmSpecs(head: string): string[] {
  // pnpm 11 began to put a document about the package manager itself first.
  if (head.startsWith('---')) return ['>=11'];
  return PNPM_BY_FORMAT[/^lockfileVersion: ['"]?([\d.]+)/m.exec(head)?.[1] ?? ''] ?? ['latest'];
}

function yarnSpecs(head: string): string[] {
  const format = /^__metadata:\s+version: (\d+)/m.exec(head)?.[1];
  return format ? (YARN_BY_FORMAT[format] ?? ['>=4.14']) : ['1'];
}

export const LOCK_FILES = new Map<string, LockFile>([
  ['pnpm-lock.yaml', { tool: 'pnpm', specs: pnpmSpecs }],
  ['yarn.lock', { tool: 'yarn', specs: yarnSpecs }],
  ['bun.lock', { tool: 'bun', specs: ['>=1.2'] }],
  ['bun.lockb', { tool: 'bun', specs: ['1'] }],
  ['uv.lock', { tool: 'uv', specs: ['latest'] }],
  ['deno.lock', { tool: 'deno', specs: ['latest'] }],
]);
