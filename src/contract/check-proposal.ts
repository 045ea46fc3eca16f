import { z } from 'zod';
import { checkResultSchema, leftOutSchema, testCountsSchema } from './proof.js';

const commandSchema = z.object({
  /** Shell text, run from the repository's root. */
  command: z.string(),
  /** All but `setup` are checks. */
  kind: z.enum(['setup', 'build', 'lint', 'test']),
  /** The file that it was read from. */
  source: z.string(),
});
export type CommandKind = z.infer<typeof commandSchema>['kind'];

const proposedCommandSchema = commandSchema.extend({
  /** Tried in its place when it fails and no test is at fault: the parts of a script, for example. */
  instead: z.array(commandSchema).optional(),
});
export type ProposedCommand = z.infer<typeof proposedCommandSchema>;

/** Setup and checks, as read from a repository's files. */
export const proposalSchema = z.object({
  /** Changes when a command does. It is what a maintainer accepts. */
  digest: z.string(),
  commands: z.array(proposedCommandSchema),
  /** What the manifests offer, for when `commands` turn out to run no test. */
  fallback: z.array(proposedCommandSchema),
  env: z.record(z.string(), z.string()),
  /** Formatters. They are only written to a workflow file, and never run without one. */
  format: z.array(z.string()),
  leftOut: z.array(leftOutSchema),
});
export type Proposal = z.infer<typeof proposalSchema>;

const triedCommandSchema = commandSchema.extend({
  ...checkResultSchema.shape,
  /** Null for setup, whose commands run as one script, and for a check that was never reached. */
  durationMs: z.number().nullable(),
  tests: testCountsSchema.nullable(),
  /** Why it is not used; null when it is. */
  leftOut: z.string().nullable(),
});
export type TriedCommand = z.infer<typeof triedCommandSchema>;

/** What a proposal did in the sandbox. */
export const trialSchema = z.object({
  proposal: proposalSchema,
  commit: z.string(),
  at: z.string(),
  /** Whether the commands had been accepted, and so had the repository's secrets and network. */
  accepted: z.boolean(),
  commands: z.array(triedCommandSchema),
});
export type Trial = z.infer<typeof trialSchema>;

export const keptCommands = ({ commands }: Pick<Trial, 'commands'>) => commands.filter(({ leftOut }) => !leftOut);

export const passingTests = (trial: Pick<Trial, 'commands'>) =>
  keptCommands(trial).reduce((sum, { tests }) => sum + (tests?.passed ?? 0), 0);

export const isFailing = ({ exitCode, tests }: TriedCommand) => exitCode !== 0 || Boolean(tests?.failed);

/** Null when the kept commands pass, and run tests. */
export function trialProblem(trial: Pick<Trial, 'commands'>): string | null {
  const checks = keptCommands(trial).filter(({ kind }) => kind !== 'setup');
  if (checks.length === 0) return 'No check can run.';
  if (checks.some(isFailing)) return 'A check fails on the unchanged files.';
  const mayTest = checks.some(({ kind, tests }) => kind === 'test' && tests === null);
  return passingTests(trial) > 0 || mayTest ? null : 'No check runs a test.';
}

/** The cells that `init` and the repository's page show for one command. */
export function triedCells(tried: TriedCommand): { result: string; time: string; tests: string } {
  const { leftOut, durationMs, tests } = tried;
  const count = tests ? tests.passed + tests.failed + tests.skipped : null;
  return {
    result: leftOut ? 'left out' : isFailing(tried) ? 'fails' : 'passes',
    time: durationMs === null ? '-' : `${(durationMs / 1000).toFixed(1)} s`,
    tests: count === null ? '-' : `${count}${tests?.failed ? ` (${tests.failed} failed)` : ''}`,
  };
}
