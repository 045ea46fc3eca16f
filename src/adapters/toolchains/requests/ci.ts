import { posix } from 'node:path';
import { parse as parseYaml } from 'yaml';
import type { VersionRequest } from '../types.js';
import type { Reader } from './reader.js';
import { plainFile, VERSION_FILES } from './version-files.js';

export const WORKFLOW_FOLDERS = ['.github/workflows/', '.gitea/workflows/', '.forgejo/workflows/'];
const MAX_WORKFLOWS = 100;
const MAX_STEPS = 1000;
const MAX_VALUES = 64;
const CHECKING_EVENTS = ['pull_request', 'pull_request_target', 'merge_group', 'workflow_call'];

/** The tool of each action, its input for the version, and its input for a file that holds the version. */
const ACTIONS = new Map<string, [tool: string, version: string, file?: string]>([
  ['actions/setup-node', ['node', 'node-version', 'node-version-file']],
  ['actions/setup-python', ['python', 'python-version', 'python-version-file']],
  ['actions/setup-go', ['go', 'go-version', 'go-version-file']],
  ['actions/setup-java', ['java', 'java-version', 'java-version-file']],
  ['ruby/setup-ruby', ['ruby', 'ruby-version']],
  ['pnpm/action-setup', ['pnpm', 'version', 'package_json_file']],
  ['oven-sh/setup-bun', ['bun', 'bun-version', 'bun-version-file']],
  ['denoland/setup-deno', ['deno', 'deno-version', 'deno-version-file']],
  ['astral-sh/setup-uv', ['uv', 'version', 'version-file']],
  ['dtolnay/rust-toolchain', ['rust', 'toolchain']],
  ['actions-rs/toolchain', ['rust', 'toolchain']],
  ['actions-rust-lang/setup-rust-toolchain', ['rust', 'toolchain']],
]);

type Mapping = Record<string, unknown>;
/** The values that an expression such as `matrix.node` can have. */
type Scope = (context: string, name: string) => string[];

const mapping = (value: unknown): Mapping => (typeof value === 'object' && value ? (value as Mapping) : {});
const list = (value: unknown): unknown[] => (Array.isArray(value) ? value : value === undefined ? [] : [value]);
const strings = (values: unknown[]) => values.filter((value) => typeof value === 'string');

/** Every scalar stays text, so that `3.10` is not the number 3.1. */
const parseWorkflow = (text: string) =>
  mapping(parseYaml(text, { schema: 'failsafe', merge: true, logLevel: 'error' }));

/** Nothing for an expression that is more than a name. */
function expand(value: unknown, scope: Scope): string[] {
  if (typeof value !== 'string') return [];
  if (!value.includes('${{')) return value ? [value] : [];
  const [, before, context = '', name = '', after] = /^([^$]*)\$\{\{ *(\w+)\.([\w.-]+) *\}\}([^$]*)$/.exec(value) ?? [];
  return name ? scope(context, name).map((found) => before + found + after) : [];
}

function jobScope(workflow: Mapping, job: Mapping): Scope {
  const matrix = mapping(mapping(job.strategy).matrix);
  const inputs = mapping(mapping(mapping(workflow.on).workflow_call).inputs);
  const fromMatrix: Scope = (context, name) => {
    if (context === 'inputs') return strings([mapping(inputs[name]).default]);
    if (context !== 'matrix') return [];
    const [key = '', ...fields] = name.split('.');
    const values = [...list(matrix[key]), ...list(matrix.include).map((row) => mapping(row)[key])];
    return strings(values.map((value) => fields.reduce((outer, field) => mapping(outer)[field], value)))
      .filter((value) => !value.includes('${{'))
      .slice(0, MAX_VALUES);
  };
  const env = { ...mapping(workflow.env), ...mapping(job.env) };
  return (context, name) => (context === 'env' ? expand(env[name], fromMatrix) : fromMatrix(context, name));
}

const eventsOf = ({ on }: Mapping) =>
  typeof on === 'string' || Array.isArray(on) ? list(on) : Object.keys(mapping(on));

interface Step {
  origin: string;
  uses: string;
  inputs: Mapping;
  scope: Scope;
}

function stepsOf(origin: string, steps: unknown, scope: Scope): Step[] {
  return list(steps)
    .map(mapping)
    .flatMap(({ uses, with: inputs }) =>
      typeof uses === 'string' ? { origin, uses, inputs: mapping(inputs), scope } : [],
    );
}

/** The setup steps of the workflows that check a pull request, or else of those that check a push. */
export async function ciRequests(reader: Reader, paths: string[]): Promise<VersionRequest[]> {
  const workflows: { path: string; workflow: Mapping }[] = [];
  for (const path of paths.filter((path) => /\.ya?ml$/.test(path)).slice(0, MAX_WORKFLOWS)) {
    workflows.push({ path, workflow: (await reader.parse(path, parseWorkflow)) ?? {} });
  }
  for (const events of [CHECKING_EVENTS, ['push']]) {
    const steps = workflows
      .filter(
        ({ path, workflow }) => /copilot-setup/.test(path) || events.some((on) => eventsOf(workflow).includes(on)),
      )
      .flatMap(({ path, workflow }) =>
        Object.values(mapping(workflow.jobs))
          .map(mapping)
          .filter((job) => !/^(windows|macos)/i.test(String(list(job['runs-on'])[0])))
          .flatMap((job) => stepsOf(path, job.steps, jobScope(workflow, job))),
      );
    const requests = await stepRequests(reader, steps.slice(0, MAX_STEPS));
    if (requests.length > 0) return requests;
  }
  return [];
}

async function stepRequests(reader: Reader, steps: Step[]): Promise<VersionRequest[]> {
  const requests: VersionRequest[] = [];
  for (const outer of steps) {
    for (const step of outer.uses.startsWith('./') ? await compositeSteps(reader, outer) : [outer]) {
      requests.push(...(await setupRequests(reader, step)));
    }
  }
  return requests;
}

/** The steps of an action in the repository itself, where many projects keep their setup. */
async function compositeSteps(reader: Reader, { uses, inputs, scope }: Step): Promise<Step[]> {
  for (const name of ['action.yml', 'action.yaml']) {
    const path = posix.join(uses, name);
    const action = await reader.parse(path, parseWorkflow);
    if (!action) continue;
    const inner: Scope = (context, input) =>
      context === 'inputs'
        ? expand(inputs[input] ?? mapping(mapping(action.inputs)[input]).default, scope)
        : scope(context, input);
    return stepsOf(path, mapping(action.runs).steps, inner).slice(0, MAX_VALUES);
  }
  return [];
}

async function setupRequests(reader: Reader, { origin, uses, inputs, scope }: Step): Promise<VersionRequest[]> {
  const [action = '', ref = ''] = uses.replace(/^https:\/\/[^/]+\//, '').split('@');
  const [tool, versionInput = '', fileInput = ''] = ACTIONS.get(action.toLowerCase()) ?? [];
  if (!tool) return [];
  const specs = expand(inputs[versionInput], scope).flatMap((value) => value.trim().split('\n'));
  // This action takes the version from its own ref.
  if (action.startsWith('dtolnay/') && specs.length === 0 && /^(1\.|stable|beta|nightly)/.test(ref)) specs.push(ref);
  if (specs.length > 0) return reader.requests(origin, [{ tool, specs: specs.slice(0, MAX_VALUES), kind: 'ci' }]);

  const [file] = expand(inputs[fileInput], scope).map((path) => posix.normalize(path));
  // Those at the root have been read already.
  if (!file || VERSION_FILES.has(file)) return [];
  const entries = await reader.parse(file, VERSION_FILES.get(posix.basename(file)) ?? plainFile(tool));
  return reader.requests(file, entries).flatMap((request) => (request.tool === tool ? { ...request, kind: 'ci' } : []));
}
