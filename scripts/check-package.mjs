// Packs the project from the working tree and from its git URL, installs each package elsewhere, and runs its demo.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root } from './setup/shell.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'pullwright-package-'));

/** Offers this checkout's SQLite binding where prebuild-install looks first. That saves compiling it three more times. */
function offerSqliteBinding() {
  const folder = join(root, 'node_modules/better-sqlite3');
  const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-linux-${process.arch}.tar.gz`;
  execFileSync('tar', ['-czf', join(scratch, name), '-C', folder, 'build/Release/better_sqlite3.node']);
  return { npm_config_better_sqlite3_local_prebuilds: scratch };
}

function install(source, folder, variables) {
  const options = { cwd: folder, env: { ...process.env, ...variables }, stdio: 'inherit' };
  const npm = (...args) => execFileSync('npm', [...args, '--loglevel=error', '--no-audit', '--no-fund'], options);
  npm('pack', source);
  const [tarball] = readdirSync(folder);
  npm('install', '--global', '--prefix', folder, `./${tarball}`);
  return join(folder, 'bin/pullwright');
}

function checkDemo(command, home) {
  const env = { HOME: home, PATH: [dirname(process.execPath), '/usr/bin', '/bin'].join(':') };
  const output = execFileSync(command, ['demo', '--json'], { cwd: home, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const { proof, diff } = JSON.parse(output);
  if (proof.status !== 'passed' || !diff.includes('bill.js')) throw new Error(`The demo went wrong:\n${output}`);
}

try {
  chmodSync(scratch, 0o755);
  const variables = offerSqliteBinding();
  for (const [name, source] of Object.entries({
    tree: root,
    git: `git+${pathToFileURL(root).href.replace(/\/$/, '')}`,
  })) {
    const folder = join(scratch, name);
    mkdirSync(folder);
    checkDemo(install(source, folder, variables), folder);
    console.log(`The package made from ${source} runs the demo.`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
