import picomatch from 'picomatch';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';
import type { Commands, Folder } from './types.js';

const globs = z.array(z.string());
const names = z.record(z.string(), z.unknown()).catch({});
const packageSchema = z.object({
  dependencies: names,
  devDependencies: names,
  optionalDependencies: names,
  scripts: z.record(z.string(), z.unknown()).default({}),
  packageManager: z.string().default(''),
  workspaces: z
    .union([globs, z.object({ packages: globs.default([]) }).transform(({ packages }) => packages)])
    .default([]),
});

/** The first check of each group is used. A build goes first, since the others may need what it makes. */
const checkScripts = [
  ['build'],
  ['format:check', 'check:format', 'fmt:check', 'prettier:check'],
  ['lint:check', 'check:lint', 'lint'],
  ['typecheck', 'type-check', 'check:types', 'types', 'tsc'],
  ['test:ci', 'test'],
];

const managers = {
  pnpm: { locks: ['pnpm-lock.yaml'], install: 'pnpm install --frozen-lockfile', all: 'pnpm -r --if-present run test' },
  yarn: { locks: ['yarn.lock'], install: 'yarn install --frozen-lockfile', all: 'yarn workspaces run test' },
  bun: { locks: ['bun.lock', 'bun.lockb'], install: 'bun install --frozen-lockfile', all: "bun run --filter '*' test" },
  npm: {
    locks: ['package-lock.json', 'npm-shrinkwrap.json'],
    install: 'npm ci',
    all: 'npm run test --workspaces --if-present',
  },
};
const modernYarn = { install: 'yarn install --immutable', all: 'yarn workspaces foreach --all run test' };

function managerOf(folder: Folder, declared: string) {
  const all = Object.entries(managers).map(([name, manager]) => ({ name, ...manager }));
  const manager = all.find(({ name }) => declared.startsWith(`${name}@`)) ??
    all.find(({ locks }) => folder.has(...locks)) ?? { name: 'npm', ...managers.npm };
  if (!folder.has(...manager.locks)) {
    // A lock file that setup made would end up in every change.
    return {
      ...manager,
      install: manager.name === 'npm' ? 'npm install --no-package-lock' : `${manager.name} install`,
    };
  }
  const isModernYarn = manager.name === 'yarn' && (folder.has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(declared));
  return isModernYarn ? { ...manager, ...modernYarn } : manager;
}

async function pnpmMembers(folder: Folder): Promise<string[]> {
  const text = await folder.read('pnpm-workspace.yaml');
  const schema = z.object({ packages: globs.default([]) });
  try {
    return schema.parse(parseYaml(text) ?? {}).packages;
  } catch (cause) {
    throw new Error('the pnpm-workspace.yaml beside it is not valid', { cause });
  }
}

export async function nodeCommands(folder: Folder): Promise<Commands> {
  const manifest = packageSchema.parse(JSON.parse(await folder.read('package.json')));
  const { scripts, packageManager, workspaces, dependencies, devDependencies, optionalDependencies } = manifest;
  const members = [...workspaces, ...(await pnpmMembers(folder))].map((glob) => glob.replace(/\/$/, ''));
  const { name, install, all } = managerOf(folder, packageManager);

  // What `npm init` writes always fails.
  const usable = (script: string) => typeof scripts[script] === 'string' && !/no test specified/.test(scripts[script]);
  const run = (...names: string[]) => names.filter(usable).map((script) => `${name} run ${script}`);
  const hasWork =
    members.length > 0 ||
    Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }).length > 0 ||
    ['preinstall', 'install', 'postinstall', 'prepare'].some(usable) ||
    // Yarn runs no script before it has installed.
    name === 'yarn';
  const ignore = members.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  return {
    setup: [hasWork && install],
    format: run('format', 'fmt').slice(0, 1),
    validation: [
      ...checkScripts.map((names) => run(...names)),
      members.length > 0 && run('test:ci', 'test').length === 0 && all,
    ],
    covers: picomatch(
      members.filter((glob) => glob && !glob.startsWith('!')),
      { ignore },
    ),
  };
}
