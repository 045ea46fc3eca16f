import { posix } from 'node:path';
import { stringify } from 'yaml';
import { ZodError } from 'zod';
import { messageOf } from '../../model/index.js';
import type { Checkout } from './checkout.js';
import { ecosystems, make, shellWord } from './ecosystems.js';
import { hookCommands } from './hooks.js';
import type { Commands, Ecosystem, Folder } from './types.js';

/** The most that a workflow file takes. */
const MOST_COMMANDS = 100;

const HEADER = '# Rules for Pullwright. It reads them from the base branch, and runs each command in its sandbox.\n';
const NO_CHECKS = '# Shell lines that must pass on a clean checkout of every change, such as "make test".\n';

interface Project {
  path: string;
  ecosystem: Ecosystem | null;
  commands: Commands;
}

/** Reads files and runs nothing. `notes` is what its user should know. */
export function proposeWorkflow(checkout: Checkout) {
  const notes: string[] = [];
  const projects = findProjects(checkout, notes);
  projects.push({ path: '.', ecosystem: null, commands: hookCommands(folderAt(checkout, '.'), notes) });

  const lines = (kind: 'setup' | 'format' | 'validation') =>
    projects.flatMap(({ path, commands }) =>
      (commands[kind] ?? []).flatMap((line) =>
        line ? (path === '.' ? line : `(cd ${shellWord(path)} && ${line})`) : [],
      ),
    );
  const limited = (kind: 'format' | 'validation') => {
    if (lines(kind).length > MOST_COMMANDS) notes.push(`Only the first ${MOST_COMMANDS} ${kind} commands were kept.`);
    return lines(kind).slice(0, MOST_COMMANDS);
  };
  // An after_create hook would take the place of the repository's own script.
  const hasSetupScript = checkout.files.has('.propr/setup.sh');
  const setup = hasSetupScript ? [] : lines('setup');
  if (hasSetupScript) notes.push('Setup is left to .propr/setup.sh.');
  const [format, validation] = [limited('format'), limited('validation')];
  if (validation.length === 0) notes.push('No checks were found: until you list some, changes are "not checked".');

  const rules = {
    hooks:
      setup.length > 0 ? { after_create: setup.length > 1 ? `set -e\n${setup.join('\n')}\n` : setup[0] } : undefined,
    format: format.length > 0 ? format : undefined,
    validation,
  };
  const text = HEADER + stringify(rules, { lineWidth: 0 }).replace(/^(?=validation: \[\])/m, NO_CHECKS);
  return { setup, format, validation, notes, text };
}

function findProjects(checkout: Checkout, notes: string[]): Project[] {
  const projects: Project[] = [];
  const names = namesByFolder(checkout.files);
  function consider(path: string, ecosystem: Ecosystem): void {
    // A solution sorts after its projects.
    const manifest = names.get(path)?.findLast((name) => ecosystem.manifest.test(name));
    if (!manifest || projects.some((above) => above.ecosystem === ecosystem && covers(above, path))) return;
    try {
      projects.push({ path, ecosystem, commands: ecosystem.commands(folderAt(checkout, path), manifest) });
    } catch (error) {
      const cause =
        error instanceof ZodError ? `"${error.issues[0]?.path.join('.')}" is not as expected` : messageOf(error);
      notes.push(`${posix.join(path, manifest)} was left out, because it cannot be read: ${cause.split('\n')[0]}`);
    }
  }
  const checks = (project: Project) => project.commands.validation?.some(Boolean);
  for (const path of checkout.folders) {
    for (const ecosystem of ecosystems) consider(path, ecosystem);
    if (!projects.some((project) => project.path === path && checks(project))) consider(path, make);
  }
  // One with nothing to run, such as the requirements of a docs folder, is not worth installing.
  return projects.filter((project) => project.path === '.' || checks(project));
}

function covers({ path, commands }: Project, other: string): boolean {
  const relative = path === '.' ? other : other.startsWith(`${path}/`) && other.slice(path.length + 1);
  return Boolean(relative && commands.covers?.(relative));
}

function namesByFolder(files: Set<string>): Map<string, string[]> {
  const names = new Map<string, string[]>();
  for (const file of [...files].sort((one, other) => posix.extname(one).localeCompare(posix.extname(other)))) {
    const siblings = names.get(posix.dirname(file)) ?? [];
    siblings.push(posix.basename(file));
    names.set(posix.dirname(file), siblings);
  }
  return names;
}

function folderAt({ files, read }: Checkout, path: string): Folder {
  const prefix = path === '.' ? '' : `${path}/`;
  return {
    has: (...names) => names.some((name) => files.has(prefix + name)),
    read: (name) => read(prefix + name),
    files: [...files].filter((file) => file.startsWith(prefix)).map((file) => file.slice(prefix.length)),
  };
}
