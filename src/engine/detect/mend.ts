import { z } from 'zod';
import {
  type Proposal,
  type ProposedCommand,
  PullwrightError,
  type Trial,
  trialProblem,
  triedCells,
} from '../../contract/index.js';
import { proposalOf } from './detect.js';

const OUTPUT_IN_PROMPT = 1500;

const lines = z.array(z.string().trim().min(1).max(10_000)).max(100).default([]);
const answerSchema = z.object({
  setup: lines,
  checks: lines,
  tests: lines,
  env: z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string()).default({}),
});

/** Asks an agent for commands that work, where those of a trial did not. */
export function mendingRequest(trial: Trial): string {
  const results = trial.commands.map((tried) => ({
    command: tried.command,
    kind: tried.kind,
    ...triedCells(tried),
    reason: tried.leftOut ?? undefined,
    output: tried.output.slice(-OUTPUT_IN_PROMPT) || undefined,
  }));
  return [
    "Find the shell commands that install this repository's dependencies and run its checks and tests.",
    `These were worked out from its files and tried on a clean checkout. ${trialProblem(trial) ?? ''}`,
    `\`\`\`json\n${JSON.stringify({ env: trial.proposal.env, results }, null, 1)}\n\`\`\``,
    "Read the repository's CI files, manifests and guide for contributors, and try commands out. They must work from the root of a clean checkout, under Bash, with no root, no Docker and no secrets, and with a network that reaches only package registries. Each runs in a shell of its own. Name none that deploys, publishes or rewrites files, and do not hide a failure: the tests must really run, and fail when the code is wrong.",
    'End your answer with all the commands, as JSON. `checks` are builds and linters; they run before `tests`.',
    '```json\n{"setup": ["…"], "checks": ["…"], "tests": ["…"], "env": {}}\n```',
  ].join('\n\n');
}

/** Throws `invalid_input` for an answer that holds no proposal. */
export function mendedProposal(answer: string, { format, leftOut }: Pick<Proposal, 'format' | 'leftOut'>): Proposal {
  const json = [...answer.matchAll(/^`{3,}json\s*$(.*?)^`{3,}\s*$/gims)].at(-1)?.[1] ?? answer;
  const { data } = answerSchema.safeParse(parsedOrNull(json));
  if (!data || data.checks.length + data.tests.length === 0) {
    throw new PullwrightError('invalid_input', 'It does not end with JSON that lists "setup", "checks" and "tests".');
  }
  const as = (kind: ProposedCommand['kind']) => (command: string) => ({ command, kind, source: "the agent's answer" });
  const commands = [...data.setup.map(as('setup')), ...data.checks.map(as('build')), ...data.tests.map(as('test'))];
  return proposalOf({ commands, fallback: [], env: data.env, format, leftOut });
}

function parsedOrNull(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return null;
  }
}
