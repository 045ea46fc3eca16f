import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { statementsOf } from '../shell.js';
import type { Tree } from '../tree.js';
import type { Job } from '../types.js';
import { NAMES_SECRET, NEEDS_CI } from './expressions.js';
import { runsForMergeRequests } from './gitlab-rules.js';

const FILE = '.gitlab-ci.yml';
const MAX_NESTING = 10;
const MAX_LINES = 1000;
const KEYWORD = /^(\..*|default|include|stages|variables|workflow|spec|image|services|cache|(before|after)_script)$/;
/** GitLab keeps secrets in a project's settings, so only a variable's name shows that it is one. */
const SECRET_NAME = /TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|(^|_)(KEY|PASS|AUTH)($|_)/i;

type Mapping = Record<string, unknown>;
const isMapping = (value: unknown): value is Mapping =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

class Reference {
  constructor(readonly path: string[]) {}
}

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const variablesSchema = z
  .record(z.string(), z.union([scalar, z.object({ value: scalar }).transform(({ value }) => value)]).catch(''))
  .catch({});

/** The jobs that GitLab CI runs for a merge request. Of `include`, only files of the repository are read. */
export async function gitlabJobs(tree: Tree): Promise<Job[]> {
  if (!tree.paths.has(FILE)) return [];
  const read = async () => {
    const all = await load(tree, FILE, new Set());
    return Object.keys(all).flatMap((name) => (KEYWORD.test(name) ? [] : (jobOf(name, all) ?? [])));
  };
  return (await tree.orPassOver(FILE, read)) ?? [];
}

async function load(tree: Tree, path: string, seen: Set<string>): Promise<Mapping> {
  if (seen.has(path)) return {};
  seen.add(path);
  const reference = {
    tag: '!reference',
    collection: 'seq' as const,
    resolve: (list: { toJSON(): unknown }) => new Reference(z.array(z.string()).parse(list.toJSON())),
  };
  // A first document may declare the file's inputs.
  const document = parseAllDocuments(await tree.text(path), { merge: true, customTags: [reference] }).at(-1);
  if (document?.errors[0]) throw document.errors[0];
  const own = z.record(z.string(), z.unknown()).parse(document?.toJS() ?? {});
  let included: Mapping = {};
  for (const entry of [own.include].flat()) {
    const local = String(isMapping(entry) ? entry.local : entry).replace(/^\.?\//, '');
    if (!tree.paths.has(local)) continue;
    included = merged(included, (await tree.orPassOver(local, () => load(tree, local, seen))) ?? {});
  }
  return merged(included, own);
}

function merged(base: Mapping, over: Mapping): Mapping {
  const entries = Object.entries(over).map(([key, value]) => {
    const below = base[key];
    return [key, isMapping(below) && isMapping(value) && !(value instanceof Reference) ? merged(below, value) : value];
  });
  return { ...base, ...Object.fromEntries(entries) };
}

function jobOf(name: string, all: Mapping): Job | null {
  let work = 0;
  const count = (depth: number) => {
    if (depth > MAX_NESTING || ++work > MAX_LINES) throw new Error(`the job ${name} is nested too deeply`);
  };
  function extended(own: unknown, depth: number): Mapping {
    count(depth);
    if (!isMapping(own)) return {};
    const parents = [own.extends ?? []].flat().map((parent) => extended(all[String(parent)], depth + 1));
    return [...parents, own].reduce(merged);
  }
  function flattened(value: unknown, depth = 0): unknown[] {
    count(depth);
    if (Array.isArray(value)) return value.flatMap((item) => flattened(item, depth + 1));
    if (!(value instanceof Reference)) return value === undefined || value === null ? [] : [value];
    return flattened(
      value.path.reduce<unknown>((at, key) => (isMapping(at) ? at[key] : null), all),
      depth + 1,
    );
  }

  const job = { before_script: all.before_script, ...extended(all.default, 0), ...extended(all[name], 0) } as Mapping;
  const env = { ...variablesSchema.parse(all.variables), ...variablesSchema.parse(job.variables) };
  const isLinux = !/windows|macos/i.test(String(job.tags ?? ''));
  if (!job.script || !isLinux || job.allow_failure === true) return null;
  if (!runsForMergeRequests({ ...job, rules: job.rules && flattened(job.rules) }, env)) return null;

  const inWorkspace = (text: string) => text.replace(/\$(CI_PROJECT_DIR\b|\{CI_PROJECT_DIR\})/g, '$PROPR_WORKSPACE');
  const plain = Object.entries(env)
    .map(([key, value]) => [key, inWorkspace(value)] as const)
    .filter(([key, value]) => /^(?!GIT_)[A-Za-z_]\w*$/.test(key) && !/\$(?!PROPR_WORKSPACE)/.test(value));
  const known = Object.fromEntries(plain);
  function problemOf(run: string): string | undefined {
    if (job.environment) return 'Its job runs in a deployment environment.';
    if (job.secrets || job.id_tokens) return NAMES_SECRET;
    const used = [...run.matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(([, key = '']) => key).filter((key) => !(key in known));
    if (used.some((key) => SECRET_NAME.test(key))) return NAMES_SECRET;
    return used.some((key) => key.startsWith('CI_') || key in env) ? NEEDS_CI : undefined;
  }

  // All of a job's lines share one shell, so from the first that changes it on they stay together.
  const lines = flattened([job.before_script, job.script]).map((line) => inWorkspace(String(line)));
  const usable = lines.filter((line) => !problemOf(line));
  const stateful = usable.findIndex((line) => !statementsOf(line).isFlat);
  const runs = stateful < 0 ? usable : [...usable.slice(0, stateful), usable.slice(stateful).join('\n')];
  return {
    source: FILE,
    name: job.stage === 'deploy' ? `deploy (${name})` : name,
    purpose: 'checks',
    steps: [...lines.filter(problemOf), ...runs].map((run) => ({
      run,
      name: job.stage === 'deploy' ? 'deploy' : '',
      folder: '.',
      env: known,
      problem: problemOf(run),
    })),
  };
}
