import { posix } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { folderIn } from '../shell.js';
import type { Tree } from '../tree.js';
import type { Job, Step } from '../types.js';
import { type Contexts, holds, interpolate, NAMES_SECRET, NEEDS_CI } from './expressions.js';
import { bringsOtherFiles, scriptOfAction } from './known-actions.js';
import { chooseCombinations, combinationsOf } from './matrix.js';

const WORKFLOW = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;
const COPILOT_SETUP = /\/copilot-setup-steps\.ya?ml$/;
const MAX_NESTING = 3;
const MAX_STEPS = 5000;

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
/** A whole mapping may be one expression, which gives nothing here. */
const mapping = z.record(z.string(), scalar.catch('')).catch({});
const runOptions = { shell: z.string().optional(), 'working-directory': scalar.optional() };
const defaults = z.object({ run: z.object(runOptions).optional() }).optional();
const declaredInputs = z.record(z.string(), z.object({ default: z.unknown().optional() }).nullable()).catch({});
const common = { if: z.unknown().optional(), name: scalar.catch(''), uses: z.string().optional(), env: mapping };

const stepSchema = z.object({
  ...common,
  ...runOptions,
  run: scalar.optional(),
  with: mapping,
  'continue-on-error': z.unknown().optional(),
});
const jobSchema = z.object({
  ...common,
  defaults,
  with: z.record(z.string(), z.unknown()).catch({}),
  'runs-on': z.unknown().optional(),
  environment: z.unknown().optional(),
  strategy: z.object({ matrix: z.unknown().optional() }).catch({}),
  steps: z.array(stepSchema).default([]),
});
const workflowSchema = z.object({
  on: z.union([
    z.string().transform((event) => ({ [event]: null })),
    z.array(z.string()).transform((events) => Object.fromEntries(events.map((event) => [event, null]))),
    z.record(z.string(), z.record(z.string(), z.unknown()).nullable().catch(null)),
  ]),
  env: mapping,
  defaults,
  jobs: z.record(z.string(), jobSchema),
});
const actionSchema = z.object({ inputs: declaredInputs, runs: z.object({ steps: z.array(stepSchema).default([]) }) });

type Workflow = z.infer<typeof workflowSchema>;
type WrittenStep = z.infer<typeof stepSchema>;

/** What a step inherits. */
interface Scope extends Contexts {
  /** Variables whose value cannot be had, each with the reason. */
  withheld: Record<string, string>;
  run: z.infer<z.ZodObject<typeof runOptions>>;
  depth: number;
}

const STAND_INS: [RegExp, string][] = [
  [/(?<=\$\{?)GITHUB_(WORKSPACE|ENV|PATH)\b/g, 'PROPR_$1'],
  [/\$(GITHUB_(STEP_SUMMARY|OUTPUT)\b|\{GITHUB_(STEP_SUMMARY|OUTPUT)\})/g, '/dev/null'],
  [/\$(RUNNER_TEMP\b|\{RUNNER_TEMP\})/g, '/tmp'],
  [/\$(RUNNER_OS\b|\{RUNNER_OS\})/g, 'Linux'],
];

/** The Linux jobs that GitHub or Gitea Actions run for a pull request, and those that prepare Copilot's sandbox. */
export async function actionsJobs(tree: Tree): Promise<Job[]> {
  const reader = new ActionsReader(tree);
  const jobs: Job[] = [];
  for (const path of [...tree.paths].filter((each) => WORKFLOW.test(each))) {
    jobs.push(...((await tree.orPassOver(path, () => reader.triggeredJobs(path))) ?? []));
  }
  return jobs;
}

class ActionsReader {
  private stepsRead = 0;

  constructor(private readonly tree: Tree) {}

  async triggeredJobs(path: string): Promise<Job[]> {
    const document = await this.yaml(path);
    // A file of comments is a workflow that was switched off.
    if (document === null) return [];
    const workflow = workflowSchema.parse(document);
    const { pull_request: pull, push } = workflow.on;
    const branches = push?.branches ? [push.branches].flat() : push?.tags ? [] : ['*'];
    const onEveryPush = push !== undefined && branches.some((branch) => /^\*+$/.test(String(branch)));
    const onPull = pull !== undefined && /opened|synchronize/.test(String(pull?.types ?? 'opened'));
    const purpose = COPILOT_SETUP.test(path) ? 'setup' : 'checks';
    if (!onPull && !onEveryPush && purpose !== 'setup') return [];
    const event = onPull ? 'pull_request' : 'push';
    return this.jobs(
      path,
      workflow,
      { matrix: {}, env: {}, inputs: {}, event, withheld: {}, run: {}, depth: 0 },
      purpose,
    );
  }

  private async yaml(path: string): Promise<unknown> {
    return parse(await this.tree.text(path), { merge: true, logLevel: 'error', prettyErrors: true });
  }

  private async jobs(source: string, workflow: Workflow, outer: Scope, wanted: Job['purpose']): Promise<Job[]> {
    const jobs: Job[] = [];
    const shared = withVariables(outer, workflow.env);
    for (const [name, job] of Object.entries(workflow.jobs)) {
      const onPush = 'push' in workflow.on && holds(job.if, { ...shared, event: 'push' });
      const purpose = holds(job.if, shared) ? wanted : onPush ? 'lint' : null;
      if (!purpose) continue;
      const isLinux = (matrix: Scope['matrix']) =>
        !/windows|macos|\bosx\b/i.test(
          interpolate(JSON.stringify(job['runs-on'] ?? matrix), { ...shared, matrix }).text,
        );
      for (const matrix of chooseCombinations(combinationsOf(job.strategy.matrix).filter(isLinux))) {
        const run = { ...workflow.defaults?.run, ...job.defaults?.run };
        const scope = withVariables({ ...shared, matrix, run }, job.env);
        if (job.uses) {
          jobs.push(...(await this.calledJobs(posix.normalize(job.uses), job.with, scope, purpose)));
          continue;
        }
        const steps = await this.steps(job.steps, scope);
        const deploys = job.environment !== undefined && purpose !== 'setup';
        const problem = 'Its job runs in a deployment environment.';
        jobs.push({ source, name, purpose, steps: deploys ? steps.map((step) => ({ ...step, problem })) : steps });
      }
    }
    return jobs;
  }

  private async calledJobs(path: string, given: Scope['inputs'], scope: Scope, purpose: Job['purpose']) {
    if (!this.tree.paths.has(path) || scope.depth >= MAX_NESTING) return [];
    const read = async () => {
      const workflow = workflowSchema.parse(await this.yaml(path));
      const inputs = inputsOf(declaredInputs.parse(workflow.on.workflow_call?.inputs), given, scope);
      return this.jobs(path, workflow, { ...scope, inputs, env: {}, depth: scope.depth + 1 }, purpose);
    };
    return (await this.tree.orPassOver(path, read)) ?? [];
  }

  private async steps(written: WrittenStep[], scope: Scope): Promise<Step[]> {
    const steps: Step[] = [];
    for (const step of written) {
      if (++this.stepsRead > MAX_STEPS) throw new Error(`only ${MAX_STEPS} steps are read`);
      const own = withVariables(scope, step.env);
      if (!holds(step.if, own) || step['continue-on-error'] === true) continue;
      if (step.run !== undefined) steps.push(shellStep(step, step.run, own));
      else if (step.uses) steps.push(...(await this.actionSteps(step, step.uses, own)));
    }
    return steps;
  }

  private async actionSteps(step: WrittenStep, uses: string, scope: Scope): Promise<Step[]> {
    const name = uses.replace(/^https?:\/\/[^/]+\/|@.*/g, '').toLowerCase();
    if (bringsOtherFiles(name, step.with)) {
      const problem = "The rest of its job works on files that are not the repository's.";
      return [{ run: name, name: '', folder: '.', env: {}, alters: true, problem }];
    }
    const script = scriptOfAction(name, step.with);
    const folder = step.with['working-directory'] ?? '.';
    if (script) return [shellStep({ ...step, shell: 'bash', 'working-directory': folder }, script, scope)];

    const path = ['action.yml', 'action.yaml']
      .map((file) => posix.join(uses, file))
      .find((each) => this.tree.paths.has(each));
    if (!uses.startsWith('./') || !path || scope.depth >= MAX_NESTING) return [];
    const read = async () => {
      const action = actionSchema.parse(await this.yaml(path));
      const inputs = inputsOf(action.inputs, step.with, scope);
      return this.steps(action.runs.steps, { ...scope, inputs, run: {}, depth: scope.depth + 1 });
    };
    return (await this.tree.orPassOver(path, read)) ?? [];
  }
}

/** An input whose value cannot be had keeps its `${{ }}`, by which the steps that use it are known. */
function inputsOf(declared: z.infer<typeof declaredInputs>, given: Scope['inputs'], scope: Scope): Scope['inputs'] {
  const defaulted = Object.fromEntries(Object.entries(declared).map(([name, input]) => [name, input?.default]));
  return Object.fromEntries(
    Object.entries({ ...defaulted, ...given }).map(([name, value]) => [
      name,
      typeof value === 'string' ? interpolate(value, scope).text : value,
    ]),
  );
}

function filled(written: string, scope: Scope): { text: string; problem?: string } {
  const first = interpolate(written, scope);
  if (first.problem) return first;
  const named = Object.keys(scope.withheld).find((name) => new RegExp(`(\\$\\{?|\\benv\\.)${name}\\b`).test(written));
  return named ? { text: written, problem: scope.withheld[named] } : interpolate(first.text, scope);
}

function withVariables(scope: Scope, written: Record<string, string>): Scope {
  const [env, withheld] = [{ ...scope.env }, { ...scope.withheld }];
  for (const [name, value] of Object.entries(written).filter(([each]) => /^[A-Za-z_]\w*$/.test(each))) {
    const { text, problem } = filled(value, scope);
    delete env[name];
    delete withheld[name];
    if (problem) withheld[name] = problem;
    else env[name] = text;
  }
  return { ...scope, env, withheld };
}

function shellStep(step: WrittenStep, script: string, scope: Scope): Step {
  const { text, problem } = filled(script, scope);
  const run = STAND_INS.reduce((result, [pattern, standIn]) => result.replace(pattern, standIn), text);
  const place = filled(step['working-directory'] ?? scope.run['working-directory'] ?? '.', scope);
  const folder = folderIn('.', place.text.replace('$PROPR_WORKSPACE', '.'));
  const shell = interpolate(step.shell ?? scope.run.shell ?? 'bash', scope).text;
  const problems = [
    Object.keys(step.env).some((name) => scope.withheld[name] === NAMES_SECRET) && NAMES_SECRET,
    problem ?? place.problem,
    /\$\{?(GITHUB_TOKEN|GH_TOKEN)\b/.test(run) && NAMES_SECRET,
    /\$\{?(GITHUB|RUNNER)_/.test(run) && NEEDS_CI,
    folder === null && 'It runs outside the repository.',
    !/^(\S*\/)?(ba)?sh\b/.test(shell) && 'It is not written for Bash.',
  ];
  return { run, name: step.name, folder: folder ?? '.', env: scope.env, problem: problems.find(Boolean) || undefined };
}
