import type { Proposal, ProposedCommand } from '../../contract/index.js';
import { actionsJobs } from './ci/actions.js';
import { devcontainerJobs } from './ci/devcontainer.js';
import { gitlabJobs } from './ci/gitlab.js';
import { type Candidate, installerOf, type Reading, readJob } from './jobs.js';
import { findProjects, type Project } from './manifests/projects.js';
import { CREATE_VENV } from './manifests/python.js';
import { Scripts } from './scripts.js';
import { commandsOf } from './shell.js';
import { Tree } from './tree.js';
import type { Job, LeftOut, RepositoryFiles } from './types.js';

/** The most that a workflow file takes. */
const MAX_COMMANDS = 100;
const MAX_LEFT_OUT = 50;

const CALLS: Record<string, RegExp> = {
  node: /\b(npm|npx|pnpm|yarn|bunx?|node)\b/,
  python: /^(\w+=\S* )*(python[\d.]*|pip3?|pytest|tox|nox|coverage|ruff|mypy|flake8)\b/m,
};

/** CI first, then the devcontainer. The manifests give what those lack. */
export async function propose(
  files: RepositoryFiles,
  { hasSetup }: { hasSetup: boolean },
): Promise<Omit<Proposal, 'digest'> & { pathsRead: string[] }> {
  const tree = new Tree(files);
  const scripts = new Scripts(tree);
  const ci = await readAll([...(await actionsJobs(tree)), ...(await gitlabJobs(tree))], scripts);
  const devcontainer = await readAll(await devcontainerJobs(tree), scripts);
  const projects = await findProjects(tree, scripts);
  const fromManifests = projects.flatMap(({ candidates }) => candidates);

  // A devcontainer also installs what only a person needs, so beside CI's setup only its project installs count.
  const ciInstalls = ci.candidates.some(isSetup);
  const written = [...ci.candidates, ...devcontainer.candidates.filter(({ text }) => !ciInstalls || installerOf(text))];
  const hasChecks = written.some((one) => !isSetup(one));
  const hasTests = written.some(({ kind }) => kind === 'test');
  const testing = projects.filter(({ candidates }) => candidates.some(({ kind }) => kind === 'test'));
  const forTests = testing.flatMap(({ candidates }) => candidates.filter(({ kind }) => kind !== 'lint'));
  const texts = await textsOf(written, scripts);
  const needsVenv = !hasSetup && CALLS.python?.test(texts);

  const usable = (all: Candidate[]) => distinct(all).filter((one) => !hasSetup || !isSetup(one));
  const commands = usable([
    ...(needsVenv ? [venv(written)] : []),
    ...missingInstalls(written, texts, projects),
    ...written,
    ...(hasChecks ? (hasTests ? [] : forTests) : fromManifests),
  ]);
  const isNew = (one: Candidate) => !commands.some((other) => keyOf(one) === keyOf(other));
  const untried = usable(forTests).filter(isNew);
  const fallback = untried.some(({ kind }) => kind === 'test') ? untried : [];

  const used = new Set(commands.map(({ text }) => text));
  const variablesOf = ({ command, text }: Candidate) => command.replace(text, '');
  const repeats = written.filter(
    (one) =>
      one.kind === 'test' &&
      commands.some((kept) => keyOf(kept) === keyOf(one) && variablesOf(kept) !== variablesOf(one)),
  );
  const leftOut = [
    ...tree.unreadable,
    ...repeats.map(({ command }) => ({ command, reason: 'It repeats a check of another job, with other variables.' })),
    ...ci.leftOut,
    ...devcontainer.leftOut,
    ...(hasChecks ? [] : projects.flatMap((project) => project.leftOut)),
    ...commands
      .slice(MAX_COMMANDS)
      .map(({ command }) => ({ command, reason: `Only ${MAX_COMMANDS} commands are taken.` })),
  ].filter(({ command }) => !used.has(command) || commands.length > MAX_COMMANDS);
  return {
    commands: commands.slice(0, MAX_COMMANDS).map(proposed),
    fallback: fallback.slice(0, MAX_COMMANDS).map(proposed),
    env: needsVenv ? { PATH: '.venv/bin:$PATH' } : {},
    format: projects.flatMap(({ format }) => format).slice(0, MAX_COMMANDS),
    leftOut: shortened(leftOut),
    pathsRead: tree.pathsRead,
  };
}

const isSetup = ({ kind }: Candidate) => kind === 'setup';

const proposed = ({ folder: _folder, text: _text, isVariant: _isVariant, ...command }: Candidate): ProposedCommand => ({
  ...command,
  ...(command.kind === 'setup' && withoutLock(command)),
});

/** A stale lock file should not keep every check from running. */
function withoutLock(install: ProposedCommand) {
  const command = install.command.replace(/\bnpm ci\b/, 'npm install --no-save');
  return command !== install.command && { instead: [{ ...install, command }] };
}

async function readAll(jobs: Job[], scripts: Scripts): Promise<Reading> {
  const readings: Reading[] = [];
  // Copilot's steps are written for an agent's sandbox, so their way to install is preferred.
  const ordered = jobs.toSorted((one, other) => Number(other.purpose === 'setup') - Number(one.purpose === 'setup'));
  for (const job of ordered) readings.push(await readJob(job, scripts));
  return {
    candidates: readings.flatMap(({ candidates }) => candidates),
    leftOut: readings.flatMap(({ leftOut }) => leftOut),
  };
}

/** The commands, one a line, with the recipes and scripts that they call. */
async function textsOf(candidates: Candidate[], scripts: Scripts): Promise<string> {
  const lines: string[] = [];
  for (const { text, folder } of candidates) {
    for (const words of commandsOf(text)) lines.push(words.join(' '), await scripts.textOf(words, folder));
  }
  return lines.join('\n');
}

/** CI's Python can be installed into, and the sandbox's cannot. */
function venv([first]: Candidate[]): Candidate {
  return { command: CREATE_VENV, text: CREATE_VENV, kind: 'setup', folder: '.', source: first?.source ?? '' };
}

/** CI often installs through an action whose steps are in another repository. */
function missingInstalls(written: Candidate[], texts: string, projects: Project[]): Candidate[] {
  return projects.flatMap(({ folder, language = '', candidates }) => {
    const own = written.filter((one) => one.folder === folder);
    const isInstalled =
      language === 'python'
        ? /\b(pip3? install|uv (sync|run)|(poetry|pdm|pipenv) (install|sync))\b/.test(texts)
        : own.some(
            ({ text }) =>
              installerOf(text) === language || /\b(npm|pnpm|yarn|bun) (ci|i|install)\b(?!.* -g)/.test(text),
          );
    const isNeeded = own.some((one) => !isSetup(one)) && (CALLS[language]?.test(texts) ?? /ruby|php/.test(language));
    return isNeeded && !isInstalled ? candidates.filter(isSetup) : [];
  });
}

function keyOf(candidate: Candidate): string {
  const { folder, text, command } = candidate;
  const installer = isSetup(candidate) && installerOf(text);
  if (installer) return `${folder}\0${installer}`;
  // With `$`, the same text may do something else under other variables.
  return text.includes('$') || candidate.isVariant
    ? command
    : `${folder}\0${text.replace(/^(npm|pnpm|yarn) run /, '$1 ')}`;
}

/** Setup first. Jobs repeat each other's steps, and here they share one workspace. */
function distinct(candidates: Candidate[]): Candidate[] {
  const chosen = new Map<string, Candidate>();
  const skipsScripts = ({ text }: Candidate) => text.includes('--ignore-scripts');
  for (const candidate of candidates) {
    const earlier = chosen.get(keyOf(candidate));
    // What one job installs for its linter may not be enough for the tests.
    const isFuller =
      earlier && skipsScripts(earlier) && !skipsScripts(candidate) && earlier.source === candidate.source;
    if (!earlier || isFuller) chosen.set(keyOf(candidate), candidate);
  }
  return [...chosen.values()].sort((one, other) => Number(isSetup(other)) - Number(isSetup(one)));
}

function shortened(leftOut: LeftOut[]): LeftOut[] {
  const firstLine = (text: string) => text.replace(/\n.*/s, ' …').slice(0, 200);
  const all = leftOut.map(({ command, reason }) => ({ command: firstLine(command), reason }));
  return [...new Map(all.map((one) => [one.command, one])).values()].slice(0, MAX_LEFT_OUT);
}
