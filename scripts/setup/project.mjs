import { existsSync, lstatSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readNote, root, run, SetupError, say, writeNote } from './shell.mjs';
import { compilerPackages, ensurePackages } from './system.mjs';

const NPM_CI = ['npm', 'ci', '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'];
const BUILD_INPUTS = ['src', 'web', 'scripts/build.mjs', 'tsconfig.json', 'package-lock.json'];

/** Linked packages belong to another checkout, and `npm ci` would empty them. */
const isLinked = (folder) => lstatSync(join(folder, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink();

const packagesOf = (lockFile) => (existsSync(lockFile) ? JSON.parse(readFileSync(lockFile, 'utf8')).packages : {});

function needsInstall(folder) {
  if (isLinked(folder)) return false;
  const installed = packagesOf(join(folder, 'node_modules/.package-lock.json'));
  return Object.entries(packagesOf(join(folder, 'package-lock.json'))).some(
    ([path, { version, optional, devOptional }]) =>
      path !== '' && !optional && !devOptional && installed[path]?.version !== version,
  );
}

export function ensureDependencies() {
  if (needsInstall(root)) {
    say('Installing the npm packages.');
    // SQLite's script runs below, where its failure does not undo the whole install.
    if (!run([...NPM_CI, '--ignore-scripts']))
      throw new SetupError('`npm ci` failed; mend what it reports, and try again.');
  }
  if (!isLinked(root) && !sqliteLoads()) installSqlite();
}

/** Goes by the same order as src/platform/database/sqlite-binding.ts, which is not built yet. */
function sqliteLoads() {
  const packages = [...(Number(process.versions.napi) >= 10 ? ['better-sqlite3-prebuilt'] : []), 'better-sqlite3'];
  return packages.some((name) => run([process.execPath, '-e', `require('${name}')(':memory:')`], { quiet: true }));
}

function installSqlite() {
  const cwd = join(root, 'node_modules/better-sqlite3');
  run([process.execPath, join(root, 'node_modules/.bin/prebuild-install')], { cwd, quiet: true });
  if (sqliteLoads()) return;
  ensurePackages(compilerPackages);
  say('No ready-made SQLite binding could be downloaded; compiling it, which takes about two minutes.');
  run(['npm', 'run', 'build-release', '--silent'], { cwd, env: { JOBS: 'max', ...localHeaders() } });
  if (!sqliteLoads()) throw new SetupError('better-sqlite3 did not compile; mend what it reports, and try again.');
}

/** Where the binding cannot be downloaded, Node's headers seldom can. Most installations of Node include them. */
function localHeaders() {
  const prefix = dirname(dirname(process.execPath));
  const usable = !process.env.npm_config_nodedir && existsSync(join(prefix, 'include/node/node.h'));
  return usable ? { npm_config_nodedir: prefix } : {};
}

function lastChange(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats?.mtimeMs ?? 0;
  return Math.max(stats.mtimeMs, ...readdirSync(path).map((name) => lastChange(join(path, name))));
}

export function ensureBuild() {
  const sources = String(Math.max(...BUILD_INPUTS.map((path) => lastChange(join(root, path)))));
  if (existsSync(join(root, 'dist/cli/main.js')) && readNote('built') === sources) return;
  say('Building.');
  if (!run([process.execPath, 'scripts/build.mjs'])) throw new SetupError('The build failed; mend what it reports.');
  writeNote('built', sources);
}

const TEST_TOOLS = { 'test/tools': 'the agent CLIs', 'test/tools/managers': 'the package managers' };

export function ensureTestTools() {
  for (const [folder, tools] of Object.entries(TEST_TOOLS)) {
    const cwd = join(root, folder);
    if (!needsInstall(cwd)) continue;
    say(`Installing ${tools} that the tests drive.`);
    if (!run(NPM_CI, { cwd })) say(`Could not install ${tools}; the tests that need them are skipped.`);
  }
}
