import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { commitFiles, git } from '../repositories.mjs';
import { PROJECT } from './scope.mjs';

/** Serves this checkout's installed packages on loopback, and gives a lock file that points there. */
async function startRegistry(scope) {
  const dir = scope.folder();
  let installs = 0;
  const server = createServer(({ url }, response) => {
    if (url === '/installed') response.end(String(++installs));
    else if (/^\/\d+\.tgz$/.test(url) && existsSync(dir + url)) createReadStream(dir + url).pipe(response);
    else response.writeHead(404).end();
  });
  const port = await scope.listen(server);
  const lock = JSON.parse(readFileSync(join(PROJECT, 'package-lock.json'), 'utf8'));
  for (const [position, [path, entry]] of Object.entries(lock.packages).entries()) {
    if (path === '') continue;
    entry.resolved = `http://127.0.0.1:${port}/${position}.tgz`;
    // Another platform's.
    if (!existsSync(join(PROJECT, path))) continue;
    const tarball = join(dir, `${position}.tgz`);
    const options = ['-I', 'gzip -1', '--hard-dereference', '--exclude=./node_modules'];
    await scope.run('tar', [...options, '-cf', tarball, '-C', join(PROJECT, path), '.']);
    entry.integrity = `sha512-${createHash('sha512').update(readFileSync(tarball)).digest('base64')}`;
  }
  return { url: `http://127.0.0.1:${port}`, lock: JSON.stringify(lock, null, 2), installs: () => installs };
}

/** A bare copy of this project whose setup is a real install. Each install reports itself, so that they can be counted. */
export async function installableProject(scope, validation) {
  const { url, lock, installs } = await startRegistry(scope);
  const origin = join(scope.folder(), 'origin.git');
  git('/', ['init', '--quiet', '--bare', '--initial-branch', 'main', origin]);
  const asProject = ['-c', 'core.bare=false', '--work-tree', PROJECT, '-c', 'user.name=Bench', '-c', 'user.email=b@b'];
  git(origin, [...asProject, 'add', '--all', '--', ':/', ':(top,glob,exclude)**/node_modules']);
  git(origin, [...asProject, 'commit', '--quiet', '-m', 'This project']);
  const install = `npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --registry ${url}`;
  const workflow = JSON.stringify({ hooks: { after_create: `${install} && curl -fsS ${url}/installed` }, validation });
  commitFiles(origin, Object.entries({ 'package-lock.json': lock, '.propr/workflow.yml': workflow }), 'Set up');
  // The service forwards its host's registry into each sandbox.
  return { origin, install, installs, serviceEnv: { npm_config_registry: url } };
}
