import { z } from 'zod';

export const concernKindSchema = z.enum([
  /** Tests or checks that fail on the base too. */
  'already_failing',
  /** Tests that passed on the base are gone, or were never reached. */
  'tests_removed',
  'tests_skipped',
  /** Worked-out checks do not run the change's tests, or those that would had to be left out. */
  'tests_not_run',
  /** The base's own version of a test fails on the change's code. */
  'tests_changed',
  /** The checks fail when they are run the way that the base runs them. */
  'runner_changed',
  'flaky',
  'report_unreadable',
  /** The base gave nothing to compare with. */
  'base_unchecked',
  /** The branch holds commits that were removed from the base. */
  'base_rewritten',
  'mcp_unavailable',
  'toolchain_unavailable',
]);

/** A reason why a person should look at a change. */
export const concernSchema = z.object({ kind: concernKindSchema, message: z.string() });
export type Concern = z.infer<typeof concernSchema>;

export const checkResultSchema = z.object({
  command: z.string(),
  /** Null when the command did not run, or was stopped. */
  exitCode: z.number().nullable(),
  timedOut: z.boolean(),
  /** The end of what it printed, redacted. */
  output: z.string(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

export const testCountsSchema = z.object({ passed: z.number(), failed: z.number(), skipped: z.number() });
export type TestCounts = z.infer<typeof testCountsSchema>;

/** One check on the change, beside the same check on the base. */
export const provedCheckSchema = checkResultSchema.extend({
  /** `failed` is a failure that the base does not account for. */
  verdict: z.enum(['passed', 'flaky', 'already_failing', 'failed', 'not_run']),
  /** Null when the check gave no single results. */
  tests: testCountsSchema.nullable(),
  /** Null when it did not run on the base. */
  base: z
    .object({ exitCode: z.number().nullable(), timedOut: z.boolean(), tests: testCountsSchema.nullable() })
    .nullable(),
});
export type ProvedCheck = z.infer<typeof provedCheckSchema>;

/** The change's tests against the base's. */
export const testComparisonSchema = z.object({
  passed: z.number(),
  fixed: z.array(z.string()),
  newlyFailing: z.array(z.string()),
  alreadyFailing: z.array(z.string()),
  removed: z.array(z.string()),
  skipped: z.array(z.string()),
  flaky: z.array(z.string()),
});
export type TestComparison = z.infer<typeof testComparisonSchema>;

/** A command that is not used, or a file that cannot be read, with a sentence on why. */
export const leftOutSchema = z.object({ command: z.string(), reason: z.string() });

/** How the checks were worked out, for a repository that lists none. */
export const inferredChecksSchema = z.object({
  /** Whether a maintainer has accepted them. */
  accepted: z.boolean(),
  /** The files that they were read from. */
  sources: z.array(z.string()),
  leftOut: z.array(leftOutSchema),
});
export type InferredChecks = z.infer<typeof inferredChecksSchema>;

export const proofSchema = z.object({
  /** By the commands' exit codes alone. */
  status: z.enum(['passed', 'failed', 'none']),
  checks: z.array(provedCheckSchema),
  repairRounds: z.number(),
  /** Null when the checks give no single results. */
  tests: testComparisonSchema.nullable(),
  /** Whether the checks fail without the change; null when that is unknown. */
  baseFails: z.boolean().nullable(),
  /** Whether the change's new tests fail on the base; null when they were not seen to run there. */
  testsFailOnBase: z.boolean().nullable(),
  /** The new tests that were seen to fail on the base. */
  failingOnBase: z.array(z.string()),
  /** Tests whose source is gone. */
  deletedTests: z.array(z.string()),
  /** Null when the base lists its own checks. */
  inferred: inferredChecksSchema.nullable(),
  /** Sentences for the reviewer that are no reason for concern. */
  notes: z.array(z.string()),
});
export type Proof = z.infer<typeof proofSchema>;

/** Whether a check fails and the base does not account for it. */
export const hasNewFailure = (proof: Pick<Proof, 'checks'>) => proof.checks.some(({ verdict }) => verdict === 'failed');
