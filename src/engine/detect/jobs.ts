import type { CommandKind, ProposedCommand } from '../../contract/index.js';
import { namesPublishing, type Role, roleOfCommand, roleOfName, unwrapped } from './roles.js';
import type { Scripts } from './scripts.js';
import { commandsOf, placed, statementsOf, type Words } from './shell.js';
import type { Job, LeftOut, Step } from './types.js';

/** A command, with what is needed to tell whether another does the same. */
export interface Candidate extends ProposedCommand {
  folder: string;
  /** Without its folder and variables. */
  text: string;
  /** Its variables are known to choose what it does. */
  isVariant?: boolean;
}

export interface Reading {
  candidates: Candidate[];
  leftOut: LeftOut[];
}

export const REASONS: Partial<Record<Role, string>> = {
  publish: 'It deploys or publishes.',
  alter: 'It changes the dependencies or the sources, so the rest of its job tests a variant.',
  system: 'It needs root or Docker, which the sandbox does not have.',
  partial: 'It looks only at some of the files: those that are staged, or differ from another commit.',
  watch: 'It watches for changes, and never ends.',
  write: 'It rewrites files, so it is not a check.',
  measure: 'It measures or reports, and is not a check of a change.',
};

const KINDS: Partial<Record<Role, CommandKind>> = { install: 'setup', build: 'build', lint: 'lint', test: 'test' };
/** Settings of the log's looks, and of services that are not run here. */
const ONLY_FOR_CI = /^(CI$|CIBW_|CODECOV_|COVERALLS_|NX_CLOUD_)|COLOR$/;
const OWN_SCRIPT = /^((ba)?sh |node |python3? |\.\/)[\w./-]+( |$)|^(make|npm run|pnpm|yarn) /;
const EXPORTS = /\$\{?PROPR_(ENV|PATH)\b/;

interface Piece {
  text: string;
  step: Step;
  role: Role;
}

/** The commands of one job that install, build, lint and test. */
export async function readJob(job: Job, scripts: Scripts): Promise<Reading> {
  const reading: Reading = { candidates: [], leftOut: [] };
  const leaveOut = (command: string, reason = '') => reading.leftOut.push({ command, reason });
  const pieces = (await Promise.all(job.steps.map((step) => piecesOf(step, scripts)))).flat();
  const jobRole = roleOfName(job.name);
  const isNoCheck =
    jobRole === 'measure'
      ? !/test|lint/i.test(job.name) || /^(perf|bench|fuzz)/i.test(job.name)
      : /^(publish|write)$/.test(jobRole) && !/build|check|\bci\b/i.test(job.name);
  if (job.purpose !== 'setup' && isNoCheck) {
    if (job.purpose === 'checks' && pieces.length > 0) {
      const named = pieces.filter(({ role }) => role === jobRole);
      for (const { text } of named) leaveOut(text, REASONS[jobRole]);
      if (named.length === 0) leaveOut(`${job.name} in ${job.source}`, REASONS[jobRole]);
    }
    return reading;
  }

  for (const [index, { text, step, role }] of pieces.entries()) {
    const followsCheck = reading.candidates.some(({ kind }) => kind !== 'setup');
    // After the checks, a script of the project's own is most likely one more.
    const isOwnCheck = role === 'unknown' && followsCheck && job.purpose === 'checks' && OWN_SCRIPT.test(text);
    const kind = kindOf(role, pieces.slice(index + 1), job) ?? (isOwnCheck ? 'build' : undefined);
    const reason = step.problem ?? (kind ? undefined : REASONS[role]);
    if (reason && job.purpose !== 'lint' && (role !== 'noise' || step.alters)) leaveOut(text, reason);
    if (step.alters || role === 'alter') break;
    if (reason || !kind || (job.purpose === 'lint' && kind !== 'lint')) continue;
    const candidate = await candidateOf({ text, kind, source: job.source, ...step }, scripts);
    const repeats = reading.candidates.some(
      (other) => other.text === text && other.folder === step.folder && other.command !== candidate.command,
    );
    reading.candidates.push(repeats ? { ...candidate, isVariant: true } : candidate);
  }
  const checks = reading.candidates.some(({ kind }) => kind !== 'setup');
  // What a job installs for the sake of a step that was left out is not needed.
  const isWanted = ({ text }: Candidate) => checks || job.purpose === 'setup' || installerOf(text) !== null;
  return { ...reading, candidates: reading.candidates.filter(isWanted) };
}

function kindOf(role: Role, later: Piece[], job: Job): CommandKind | undefined {
  if (job.purpose === 'setup' && (role === 'unknown' || role === 'build')) return 'setup';
  // A formatter, and then `git diff --exit-code`, is a check.
  if (role === 'write' && later.some(({ text }) => /git diff.* --(exit-code|quiet)/.test(text))) return 'build';
  if (role !== 'unknown') return KINDS[role];
  if (later.some((piece) => piece.role === 'install')) return 'setup';
  if (later.some((piece) => /^(build|lint|test)$/.test(piece.role))) return 'build';
  const kind = KINDS[roleOfName(job.name)];
  return kind === 'setup' ? undefined : kind;
}

/** A step's lines one by one where they can run alone, so that an install becomes setup; else the step as a whole. */
async function piecesOf(step: Step, scripts: Scripts): Promise<Piece[]> {
  const script = step.run.trim().replace(/^set -[euxo ]+(pipefail)?\n/, '');
  const { statements, isFlat } = statementsOf(script);
  async function piece(text: string, commands: Words[]): Promise<Piece> {
    const role = await scripts.roleOf(commands, step.folder);
    if (role === 'noise' && EXPORTS.test(text)) return { text, step, role: 'install' };
    if (namesPublishing(step.name) && role !== 'noise') return { text, step, role: 'publish' };
    const isOwnScript = role === 'unknown' && (!isFlat || statements.length === 1);
    return { text, step, role: isOwnScript ? roleOfName(step.name) : role };
  }
  if (isFlat) return Promise.all(statements.map(({ text, commands }) => piece(text, commands)));

  // A block often starts by installing system packages, which the host may well have.
  const system = statements.filter(({ commands }) => commands.every((words) => roleOfCommand(words) === 'system'));
  const rest = system.reduce((text, statement) => text.replace(statement.text, ':'), script).replace(/^:\n/gm, '');
  return [...system.map(({ text }): Piece => ({ text, step, role: 'system' })), await piece(rest, commandsOf(rest))];
}

export async function candidateOf(
  { text, kind, source, folder, env: given = {} }: Omit<Candidate, 'command'> & { env?: Record<string, string> },
  scripts: Scripts,
): Promise<Candidate> {
  const env = Object.fromEntries(Object.entries(given).filter(([name]) => !ONLY_FOR_CI.test(name)));
  const [words, ...others] = commandsOf(text);
  const named: string[] = (words && (await scripts.textOf(words, folder)).match(/(?<=\$[({]?)\w+/g)) ?? [];
  const isVariant = named.some((name) => name in env);
  const candidate = { command: placed(text, folder, env), kind, source, folder, text, isVariant };
  const parts = kind !== 'setup' && words && others.length === 0 ? await scripts.partsOf(words, folder) : [];
  const instead: ProposedCommand[] = [];
  for (const part of parts) {
    const role = await scripts.roleOf(commandsOf(part.replace(/^yarn exec /, '')), folder);
    const partKind = role === 'unknown' ? kind : role === 'install' ? 'build' : KINDS[role];
    if (partKind) instead.push({ command: placed(part, folder, env), kind: partKind, source });
  }
  return instead.length > 0 ? { ...candidate, instead } : candidate;
}

const INSTALLERS: [string, RegExp][] = [
  ['node', /^(npm|pnpm|yarn|bun)( (ci|i|install|clean-install))?( -(?!g|-global)\S+)*$/],
  ['python', /^(uv|poetry|pdm|pipenv) (sync|install)\b/],
  ['go', /^go mod download/],
  ['rust', /^cargo fetch/],
  ['ruby', /^bundle( install\b|$)/],
  ['php', /^composer install/],
];

/** The language whose project dependencies a command installs. A folder needs one such command for each. */
export function installerOf(text: string): string | null {
  const lines = commandsOf(text).map((words) => unwrapped(words).join(' '));
  return INSTALLERS.find(([, pattern]) => lines.length === 1 && pattern.test(lines.join('')))?.[0] ?? null;
}
