import type { Proposal, ProposedCommand, TestCounts, TriedCommand } from '../../contract/index.js';
import type { CheckRun, ChecksRun } from '../runs/index.js';

const MAX_ROUNDS = 8;
const OUTPUT_KEPT = 4000;

/** How shells, Make, package managers, Python and Cargo say that a program is not there. */
const MISSING_PROGRAM = [
  /([^\s:]+): command not found$|sh: (?:line )?\d+: ([^\s:]+): not found$/m,
  /^make(?:\[\d+\])?: ([^\s:]+): No such file or directory$/m,
  /env: ['‘]?([^\s:'’]+)['’]?: No such file or directory$/m,
  /(?:type|which|hash): (?:no )?([^\s:]+)(?:: not found| in \(.*)$/m,
  /command not found: (\S+)|Command "(\S+)" not found/,
  /python[\d.]*: No module named (\S+)$/m,
  /no such command: `(\S+)`|'(cargo-\S+)' is not installed/,
];

/** Runs the setup, unless it is empty, and then the checks, on a clean checkout. Null when the trial's time is up. */
export type RunCommands = (setup: string[], checks: string[]) => Promise<ChecksRun | null>;

export interface TrialResult {
  commands: TriedCommand[];
  /** Of the kept checks, in their order. Empty when one failed and they did not run together, which may be the cause. */
  runs: CheckRun[];
  /** Something was left out for a reason that may pass, such as a registry that was down. */
  isTransient: boolean;
}

interface Entry extends ProposedCommand {
  run?: CheckRun;
  leftOut?: string;
}

const isSetup = ({ kind }: Entry) => kind === 'setup';
const count = (run: CheckRun | undefined, status: keyof TestCounts) =>
  run?.tests?.filter((test) => test.status === status).length ?? 0;

/** Finds out which of the commands can run. Those that cannot give way to their parts, or to the fallback. */
export async function tryProposal(proposal: Proposal, runCommands: RunCommands): Promise<TrialResult> {
  const trial = new Rounds(proposal, runCommands);
  await trial.run();
  const { entries } = trial;
  for (const entry of entries) {
    if (!entry.run && !(isSetup(entry) && trial.setupPassed)) entry.leftOut ??= 'The trial ended before it had run.';
  }
  const runs = entries.flatMap((entry) => (!isSetup(entry) && !entry.leftOut && entry.run) || []);
  return {
    commands: entries.map(tried),
    runs: runs.every(({ exitCode }) => exitCode === 0) || runs.every((run) => trial.lastRuns.includes(run)) ? runs : [],
    isTransient: trial.isTransient || entries.some(({ run, leftOut }) => leftOut && run?.networkFault),
  };
}

class Rounds {
  readonly entries: Entry[];
  setupPassed = false;
  isTransient = false;
  lastRuns: CheckRun[] = [];
  private fallback: ProposedCommand[];

  constructor(
    { commands, fallback }: Proposal,
    private readonly runCommands: RunCommands,
  ) {
    this.entries = commands.map((command) => ({ ...command }));
    this.fallback = fallback;
  }

  private get kept(): Entry[] {
    return this.entries.filter(({ leftOut }) => !leftOut);
  }

  async run(): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const [setup, checks] = [this.kept.filter(isSetup), this.kept.filter((entry) => !isSetup(entry))];
      const last = checks.findLastIndex(({ run }) => !run);
      if (last < 0 && (this.setupPassed || setup.length === 0)) {
        if (this.addFallback()) continue;
        return;
      }
      // A check that has its result runs again only if later ones may need what it builds.
      const due = checks.slice(0, last + 1).filter(({ run, kind }) => !run || kind === 'build');
      const result = await this.runCommands(textsOf(setup), textsOf(due));
      if (!result) break;
      if (result.failedSetup) {
        if (!(await this.mendSetup(setup, result.failedSetup))) return;
        continue;
      }
      this.setupPassed = true;
      this.lastRuns = result.checks;
      for (const [index, entry] of due.entries()) this.judge(entry, result.checks[index]);
    }
    this.isTransient = true;
  }

  /** Runs the steps one by one to see which fail. False when there is nothing to mend. */
  private async mendSetup(setup: Entry[], failure: CheckRun): Promise<boolean> {
    const runs = setup.length > 1 ? (await this.runCommands([], textsOf(setup)))?.checks : [failure];
    const failed = setup.flatMap((entry, index) => {
      const run = runs?.[index];
      return run && run.exitCode !== 0 ? { entry, run } : [];
    });
    // The repository's own hooks ran too, and fail whatever is left out.
    const isOwn = setup.length === 0 || failure.command !== 'hooks.after_create';
    if (isOwn) {
      this.isTransient = true;
      for (const entry of this.kept)
        entry.leftOut = `The repository's own setup, ${failure.command}, ${failureOf(failure)}`;
      return false;
    }
    for (const { entry, run } of failed) this.replace(Object.assign(entry, { run }), `It ${failureOf(run)}`);
    return true;
  }

  private judge(entry: Entry, run: CheckRun | undefined): void {
    entry.run = run;
    if (!run || run.exitCode === 0) return;
    const someRan = count(run, 'passed') > 0;
    const testFails = run.tests?.some(({ status, isSuiteError }) => status === 'failed' && (someRan || !isSuiteError));
    const lacksSetup = this.entries.some((other) => isSetup(other) && other.leftOut && !other.instead);
    const earlier = this.entries.slice(0, this.entries.indexOf(entry));
    const lacksBuild =
      entry.kind !== 'lint' && earlier.some(({ kind, leftOut, instead }) => kind === 'build' && leftOut && !instead);
    if (run.timedOut) this.replace(entry, `It ${failureOf(run)}`);
    else if (someRan && testFails) return;
    else if (!someRan && (run.networkFault || cannotStart(run))) this.replace(entry, `It ${failureOf(run)}`);
    else if (!someRan && lacksSetup) this.replace(entry, `Without the setup that was left out, it ${failureOf(run)}`);
    else if (!someRan && lacksBuild) this.replace(entry, `Without the build that was left out, it ${failureOf(run)}`);
    else if (!testFails && (entry.instead?.length ?? 0) > 1) {
      this.replace(entry, 'One of its parts fails on the base, so they run one by one.');
    }
  }

  private replace(entry: Entry, reason: string): void {
    entry.leftOut = reason;
    this.entries.splice(this.entries.indexOf(entry) + 1, 0, ...this.unseen(entry.instead ?? []));
  }

  /** A command may be called `test` and run only a demo, so what counts is that tests were seen to pass. */
  private addFallback(): boolean {
    const added = this.kept.some(({ run }) => count(run, 'passed') > 0) ? [] : this.unseen(this.fallback);
    this.fallback = [];
    if (added.every(isSetup)) return false;
    this.entries.push(...added);
    if (added.some(isSetup)) {
      this.setupPassed = false;
      for (const entry of this.kept) entry.run = undefined;
    }
    return true;
  }

  private unseen(commands: ProposedCommand[]): Entry[] {
    const isKnown = ({ command }: ProposedCommand) => this.entries.some((entry) => entry.command === command);
    return commands.filter((command) => !isKnown(command)).map((command) => ({ ...command }));
  }
}

const textsOf = (entries: Entry[]) => entries.map(({ command }) => command);

function missingProgram({ output }: CheckRun): string | undefined {
  const end = output.slice(-OUTPUT_KEPT);
  return MISSING_PROGRAM.flatMap((pattern) => pattern.exec(end)?.slice(1) ?? []).find(Boolean);
}

const cannotStart = (run: CheckRun) =>
  run.exitCode === 126 || run.exitCode === 127 || missingProgram(run) !== undefined;

/** Completes "It …". */
function failureOf(run: CheckRun): string {
  if (run.timedOut) return `had not ended after ${Math.round(run.durationMs / 1000)} s.`;
  if (run.networkFault) return 'needs a host that the sandbox could not reach.';
  const program = missingProgram(run);
  if (program) return `needs ${program.slice(0, 100)}, which the sandbox does not have.`;
  const lines = run.output.split('\n').map((line) => line.trim());
  const line = lines.find((each) => /\b(error\b|ERR_).*\w/i.test(each)) ?? lines.findLast(Boolean);
  return `fails with exit code ${run.exitCode}${line ? `: ${line.slice(0, 200)}` : '.'}`;
}

function tried({ command, kind, source, run, leftOut }: Entry): TriedCommand {
  const tests = run?.tests && {
    passed: count(run, 'passed'),
    failed: count(run, 'failed'),
    skipped: count(run, 'skipped'),
  };
  return {
    command,
    kind,
    source,
    exitCode: run ? run.exitCode : leftOut ? null : 0,
    timedOut: run?.timedOut ?? false,
    output: run && run.exitCode !== 0 ? run.output.slice(-OUTPUT_KEPT) : '',
    durationMs: run?.durationMs ?? null,
    tests: tests ?? null,
    leftOut: leftOut ?? null,
  };
}
