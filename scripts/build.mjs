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
  rmSync(join(root, 'dist/joined'), { recursive: true, force: true });
  // Installed services and the docs name this path.
  await joinModules('dist/app/cli/main.js', {
    entryFileNames: 'cli/main.js',
    chunkFileNames: 'joined/[name]-[hash].js',
  });
  // Every sandbox waits for the launcher, and Node starts a CommonJS file sooner.
  await joinModules('dist/adapters/sandboxes/launcher/main.mjs', {
    entryFileNames: 'adapters/sandboxes/launcher/main.cjs',
    format: 'cjs',
  });
  chmodSync(join(root, 'dist/cli/main.js'), 0o755);
}

/** Node takes longer to find many small files than to run them. Libraries stay apart, so that an install gets their fixes. */
function joinModules(entry, output) {
  const options = { ssr: entry, emptyOutDir: false, target: 'node20', rolldownOptions: { output } };
  return build({
    root,
    configFile: false,
    publicDir: false,
    logLevel: 'warn',
    ssr: { external: true },
    build: options,
  });
}

function hashOfWebSources() {
  const below = (folder) => readdirSync(join(root, folder), { recursive: true }).map((path) => join(folder, path));
  const hash = createHash('sha256');
  for (const path of ['package-lock.json', ...below('web'), ...below('src/contract')].sort()) {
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
