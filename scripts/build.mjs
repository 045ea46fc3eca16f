import { createHash } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { build } from 'vite';

const root = fileURLToPath(new URL('..', import.meta.url));
const binOf = (name, path) => join(dirname(createRequire(import.meta.url).resolve(`${name}/package.json`)), path);
const node = (args, env) => execa(process.execPath, args, { cwd: root, stdio: 'inherit', env });

async function buildService() {
  // Types are checked by `npm run typecheck`; skipping that here makes the build several times faster.
  await node([binOf('typescript', 'bin/tsc'), '--noCheck', '--noResolve']);
  await joinDeclarations();
  chmodSync(join(root, 'dist/cli/main.js'), 0o755);
}

/** Loading the commands' declarations as one file takes a quarter off the CLI's start. Their actions stay apart. */
async function joinDeclarations() {
  const outDir = join(root, 'dist/cli');
  const isDeclaration = (id) => /\/cli\/(main|program|commands\/[\w-]+)\.js$/.test(id);
  const rolldownOptions = { external: (id, _importer, isResolved) => isResolved && !isDeclaration(id) };
  const options = { ssr: join(outDir, 'main.js'), outDir, emptyOutDir: false, target: 'node20', rolldownOptions };
  await build({ root, configFile: false, publicDir: false, logLevel: 'warn', build: options });
}

function hashOfWebSources() {
  const below = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));
  const hash = createHash('sha256');
  for (const path of ['package-lock.json', ...below('web'), ...below('src/model')].sort()) {
    if (statSync(join(root, path)).isFile()) hash.update(`${path}\0`).update(readFileSync(join(root, path)));
  }
  return hash.digest('hex');
}

async function buildWeb() {
  const stamp = join(root, '.cache/web-sources');
  const sources = hashOfWebSources();
  const isBuilt = existsSync(join(root, 'dist/web/index.html')) && existsSync(stamp);
  if (isBuilt && readFileSync(stamp, 'utf8') === sources) return;
  rmSync(stamp, { force: true });
  // Under a test runner NODE_ENV is "test", which would ship React's development build.
  await node([binOf('vite', 'bin/vite.js'), 'build', 'web', '--logLevel', 'warn'], { NODE_ENV: 'production' });
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, sources);
}

await Promise.all([buildService(), buildWeb()]);
