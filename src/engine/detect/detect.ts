import { createHash } from 'node:crypto';
import type { History } from '../../adapters/git/index.js';
import type { Proposal } from '../../contract/index.js';
import type { Workflow } from '../../domain/repo-config/index.js';
import type { RepositoryFiles } from './types.js';

/** Without a file of such a name there is nothing to read, and the parsers are not even loaded. */
const ANY_SOURCE =
  /\.(json|toml|ya?ml|py|xml|gradle|kts|slnx?|[cf]sproj|exs)$|(go\.mod|requirements\.txt|Pipfile|Gemfile|CMakeLists\.txt|meson\.build|[Mm]akefile|pre-commit)$/;

/** They are not read, but they decide whether the commands can run. */
const LOCKS_AND_VERSIONS =
  /^([^/]*(\.lockb?|-lock\.(json|yaml))|go\.sum|\.nvmrc|\.[a-z]+-versions?|\.?mise\.toml|rust-toolchain(\.toml)?|\.npmrc)$/;

export interface Detection {
  proposal: Proposal;
  /** The files that it depends on. */
  paths: string[];
}

const NOTHING = { commands: [], fallback: [], env: {}, format: [], leftOut: [] };

/** Reads files and runs nothing. With `hasSetup`, the repository has a setup of its own, and none is proposed. */
export async function detect(files: RepositoryFiles, options: { hasSetup: boolean }): Promise<Detection> {
  if (!files.paths.some((path) => ANY_SOURCE.test(path))) return { proposal: proposalOf(NOTHING), paths: [] };
  const { pathsRead, ...parts } = await (await import('./propose.js')).propose(files, options);
  return {
    proposal: proposalOf(parts),
    paths: [...new Set([...pathsRead, ...files.paths.filter((path) => LOCKS_AND_VERSIONS.test(path))])],
  };
}

export async function detectAt(history: History, commit: string, { hooks, setupScript }: Workflow): Promise<Detection> {
  const files: RepositoryFiles = {
    paths: await history.listPaths(commit),
    read: (path, maxBytes) => history.readFile(commit, path, maxBytes),
  };
  return detect(files, { hasSetup: hooks.afterCreate !== null || setupScript !== null });
}

export function proposalOf(parts: Omit<Proposal, 'digest'>): Proposal {
  const texts = [parts.commands, parts.fallback].map((commands) =>
    commands.map(({ kind, command }) => [kind, command]),
  );
  return {
    digest: createHash('sha256')
      .update(JSON.stringify([texts, parts.env]))
      .digest('hex'),
    ...parts,
  };
}

export const hasChecks = ({ commands }: Proposal) => commands.some(({ kind }) => kind !== 'setup');

/** One script, which stops at the first command that fails. */
export function setupScriptOf(commands: string[]): string | null {
  // `set -e` overlooks a failure on the left of `&&`.
  const lines = commands.map((command) => (/^[^(\n][^\n]*&&[^\n]*$/.test(command) ? `(${command})` : command));
  const script = lines.join('\n');
  return script.includes('\n') ? `set -e\n${script}\n` : (commands[0] ?? null);
}
