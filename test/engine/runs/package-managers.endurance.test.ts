import { existsSync, readFileSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, type TestContext, test } from 'vitest';
import { packagePath } from '../../../src/platform/config/index.js';
import { commitFiles, type Files } from '../../support/git.js';
import { startRegistry } from '../../support/registry.js';
import { tempDir } from '../../support/temp.js';
import { workbench } from './workbench.js';

const MANAGERS = packagePath('test/tools/managers/node_modules');
const UV = ['/var/cache', join(homedir(), '.cache')].map((root) => join(root, 'pullwright-test/uv/bin/uv'));

interface Manager {
  /** What it needs on the PATH. */
  program?: [name: string, path: string];
  /** Writes the lock file. */
  lock: string;
  install: string;
  /** What it prints when it puts a third-party package in place. */
  installs: RegExp | null;
  files?: Files;
}

const NODE = {
  npm: { lock: 'npm install', install: 'npm ci', installs: /added \d+ package/ },
  pnpm: {
    program: ['pnpm', `${MANAGERS}/pnpm/bin/pnpm.cjs`],
    lock: 'pnpm install',
    install: 'pnpm install --frozen-lockfile',
    installs: /Packages: \+\d/,
  },
  'Yarn 1': {
    program: ['yarn', `${MANAGERS}/yarn/bin/yarn.js`],
    lock: 'yarn install',
    install: 'yarn install --frozen-lockfile',
    installs: /Linking dependencies/,
  },
  'Yarn 4': {
    program: ['yarn', `${MANAGERS}/@yarnpkg/cli-dist/bin/yarn.js`],
    lock: 'yarn install',
    install: 'yarn install --immutable',
    installs: /added to the project/,
    files: { '.yarnrc.yml': 'nodeLinker: node-modules\n' },
  },
  Bun: {
    program: ['bun', `${MANAGERS}/bun/bin/bun.exe`],
    lock: 'bun install',
    install: 'bun install --frozen-lockfile',
    installs: /\d+ packages? installed/,
  },
} satisfies Record<string, Manager>;

const PIP = {
  lock: 'true',
  install: 'python3 -m venv .venv && .venv/bin/pip install',
  installs: /Successfully installed.* dep-/,
};
const UV_SYNC: Manager = {
  program: ['uv', UV.find(existsSync) ?? 'uv'],
  lock: 'uv lock',
  install: 'uv sync --locked',
  installs: /\+ dep==/,
};

const BUILD_BACKEND = `import pathlib, zipfile
def build(folder, files):
    files["own-1.0.dist-info/METADATA"] = "Metadata-Version: 2.1\\nName: own\\nVersion: 1.0\\nRequires-Dist: dep\\n"
    files["own-1.0.dist-info/WHEEL"] = "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    files["own-1.0.dist-info/RECORD"] = "".join(name + ",,\\n" for name in [*files, "own-1.0.dist-info/RECORD"])
    with zipfile.ZipFile(folder + "/own-1.0-py3-none-any.whl", "w") as wheel:
        for name, text in files.items(): wheel.writestr(name, text)
    return "own-1.0-py3-none-any.whl"
def build_wheel(folder, *_, **__): return build(folder, {"own.py": pathlib.Path("src/own.py").read_text()})
def build_editable(folder, *_, **__): return build(folder, {"own.pth": str(pathlib.Path("src").resolve())})
`;

interface Project {
  manager: Manager;
  files: Files;
  /** Where the manifest and the lock file are. */
  folder?: string;
  after_create: string;
  /** Prints the dependency's word, and that of the project's source as it is installed or built. */
  check: string;
  /** The source file, whose text holds the word "base". */
  source: string;
}

/** Setup on the base, an agent that changes the source and spoils all that is installed, and the checks on its change. */
async function checkChange(context: TestContext, { manager, files, folder = '.', ...project }: Project) {
  const bin = tempDir();
  if (manager.program) {
    const [name, path] = manager.program;
    if (!existsSync(path) && !process.env.CI) context.skip(`${name} is not installed (npm test installs it)`);
    symlinkSync(path, join(bin, name));
  }
  const registry = await startRegistry();
  registry.addNodePackage(
    'dep',
    { bin: { dep: 'cli.js' } },
    {
      'cli.js': '#!/usr/bin/env node\nconsole.log(require("./word"))',
      'word.js': 'module.exports = "dependency"',
    },
  );
  registry.addWheel('dep', { 'dep.py': 'word = "dependency"' });
  registry.addWheel('backend', { 'backend.py': BUILD_BACKEND });
  const env = {
    npm_config_registry: registry.url,
    YARN_NPM_REGISTRY_SERVER: registry.url,
    YARN_UNSAFE_HTTP_WHITELIST: '127.0.0.1',
    YARN_ENABLE_TELEMETRY: '0',
    PIP_INDEX_URL: `${registry.url}/simple`,
    UV_DEFAULT_INDEX: `${registry.url}/simple`,
  };
  const bench = await workbench(context, {
    workflow: { env, hooks: { after_create: project.after_create }, validation: [project.check] },
    files: {
      '.gitignore': 'node_modules\ndist\n.venv\n__pycache__\n.yarn\n.pnp.*\n',
      '.yarnrc': `registry "${registry.url}"\n`,
      ...manager.files,
      ...files,
    },
    env: { PATH: [bin, dirname(process.execPath), '/usr/bin', '/bin'].join(':') },
  });
  await bench.repos.update(bench.repository.id, { portForwards: registry.portForwards });
  async function commit(changes: Files) {
    commitFiles(bench.source, changes);
    return bench.mirror.checkout({ taskId: 't', commit: await bench.mirror.fetchBranch('main'), branch: 't' });
  }

  const locking = await bench.prepare({ pristine: false });
  const workflow = { ...locking.run.workflow, hooks: { ...locking.run.workflow.hooks, afterCreate: null } };
  const locked = await bench.command(`cd ${folder} && ${manager.lock} >&2 && ls *lock* 2>&-; true`, {
    workflow,
    pristine: false,
  });
  const lockFiles = (locked.summary.match(/^\S*lock\S*$/gm) ?? []).map((name) => join(folder, name));
  const workspace = await commit(Object.fromEntries(lockFiles.map((path) => [path, locked.file(path)])));

  const spoil = `grep -rl '"dependency"' . ~/.cache ~/.local ~/.bun --exclude-dir=.git | xargs -r sed -i s/dependency/spoilt/`;
  const agent = await bench.command(`${project.check} && { ${spoil}; true; }`, { workspace });
  expect(agent.summary, await agent.logText()).toBe('dependency\nbase');

  const changed = readFileSync(join(bench.source, project.source), 'utf8').replace('base', 'change');
  const checks = await bench.checks({ workspace: await commit({ [project.source]: changed }), pristine: false });
  const log = await checks.logText();
  const story = [await agent.logText(), JSON.stringify(agent.events), log].join('\n');
  expect(checks.results, story).toMatchObject([{ exitCode: 0, output: 'dependency\nchange\n' }]);
  expect(checks.recorded('setup.reused'), story).toHaveLength(1);
  if (manager.installs) {
    expect(await agent.logText()).toMatch(manager.installs);
    expect(log).not.toMatch(manager.installs);
  }
  return { ranSetup: log.includes('Running hooks.after_create'), story };
}

const manifest = (fields: object) =>
  JSON.stringify({ name: 'own', version: '1.0.0', private: true, dependencies: { dep: '1.0.0' }, ...fields });
const BUILD = 'mkdir -p dist && cp src/word dist/word';
const source = { 'src/word': 'base\n' };

for (const [name, manager] of Object.entries<Manager>(NODE)) {
  // Yarn 2 and later run no `prepare` script.
  const script = name === 'Yarn 4' ? 'postinstall' : 'prepare';

  test(`${name}: a plain install in a folder does not run again`, async (context) => {
    const { ranSetup, story } = await checkChange(context, {
      manager,
      files: { 'web/package.json': manifest({}), 'web/README.md': '', 'web/src/word': 'base\n' },
      folder: 'web',
      after_create: `cd web && ${manager.install}`,
      check: 'web/node_modules/.bin/dep && cat web/src/word',
      source: 'web/src/word',
    });
    expect(ranSetup, story).toBe(false);
  });

  test(`${name}: a ${script} script builds the change`, async (context) => {
    await checkChange(context, {
      manager,
      files: { 'package.json': manifest({ scripts: { [script]: BUILD } }), ...source },
      after_create: manager.install,
      check: 'node_modules/.bin/dep && cat dist/word',
      source: 'src/word',
    });
  });

  test(`${name}: workspaces are built from the change, by the install and after it`, async (context) => {
    const build = 'mkdir -p dist && cp node_modules/lib/dist/word dist';
    const dependencies = { dep: '1.0.0', lib: name === 'npm' || name === 'Yarn 1' ? '1.0.0' : 'workspace:*' };
    await checkChange(context, {
      // To run a workspace's script, Yarn 1 goes over the kept packages again.
      manager: name === 'Yarn 1' ? { ...manager, installs: null } : manager,
      files: {
        'package.json': manifest({ workspaces: ['packages/*'], dependencies, scripts: { build } }),
        'pnpm-workspace.yaml': name === 'pnpm' ? 'packages: [packages/*]\n' : null,
        'packages/lib/package.json': manifest({ name: 'lib', scripts: { postinstall: BUILD } }),
        'packages/lib/src/word': 'base\n',
      },
      after_create: `${manager.install} && ${manager.program?.[0] ?? 'npm'} run build`,
      check: 'node_modules/.bin/dep && cat dist/word',
      source: 'packages/lib/src/word',
    });
  });
}

test("Yarn 4: an install with Plug'n'Play does not run again", async (context) => {
  const { ranSetup, story } = await checkChange(context, {
    manager: { ...NODE['Yarn 4'], files: {} },
    files: { 'package.json': manifest({}), ...source },
    after_create: 'yarn install --immutable',
    check: 'yarn dep && cat src/word',
    source: 'src/word',
  });
  expect(ranSetup, story).toBe(false);
});

const python = {
  files: {
    'pyproject.toml': `[project]\nname = "own"\nversion = "1.0"\ndependencies = ["dep"]
[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n`,
    'requirements.txt': 'dep\n',
    'src/own.py': 'word = "base"\n',
  },
  source: 'src/own.py',
};
const PRINT = `.venv/bin/python -c 'import dep, own; print(dep.word); print(own.word)'`;

test.for([
  [`${PIP.install} -r requirements.txt`, PIP],
  ['uv sync --locked --no-install-project', UV_SYNC],
] as const)('%s does not run again', async ([after_create, manager], context) => {
  const check = `PYTHONPATH=src ${PRINT}`;
  const { ranSetup, story } = await checkChange(context, { ...python, manager, after_create, check });
  expect(ranSetup, story).toBe(false);
});

test.for([
  [`${PIP.install} .`, PIP],
  ['uv sync --locked', UV_SYNC],
  ['uv sync --locked --no-editable', UV_SYNC],
  ['uv venv && uv pip install .', UV_SYNC],
] as const)('%s installs the change', async ([after_create, manager], context) => {
  await checkChange(context, { ...python, manager, after_create, check: PRINT });
});
