import { createHash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { cell, ratioTarget, spread } from '../harness/figures.mjs';
import { PROJECT } from '../harness/scope.mjs';
import { agentStartOf, startService } from '../harness/service.mjs';
import { commitFiles, git } from '../repositories.mjs';

/** The agent fails unless the dependencies are really there. */
const AGENT = 'date +%s%3N; date +%s%N >> NOTES.md; node_modules/.bin/tsc --version > /dev/null';

/** Serves this checkout's installed packages on loopback, and gives a lock file that points there. */
async function startRegistry(scope) {
  const dir = scope.folder();
  const server = createServer(({ url }, response) => {
    if (/^\/\d+\.tgz$/.test(url) && existsSync(dir + url)) createReadStream(dir + url).pipe(response);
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
  return { port, lock: JSON.stringify(lock, null, 2) };
}

export async function setup(scope, { scaled }) {
  const { port, lock } = await startRegistry(scope);
  const origin = join(scope.folder(), 'origin.git');
  git('/', ['init', '--quiet', '--bare', '--initial-branch', 'main', origin]);
  const asProject = ['-c', 'core.bare=false', '--work-tree', PROJECT, '-c', 'user.name=Bench', '-c', 'user.email=b@b'];
  git(origin, [...asProject, 'add', '--all', '--', ':/', ':(top,glob,exclude)**/node_modules']);
  git(origin, [...asProject, 'commit', '--quiet', '-m', 'This project']);
  const hook = `npm ci --ignore-scripts --no-audit --no-fund --no-update-notifier --registry http://127.0.0.1:${port}`;
  const workflow = JSON.stringify({ hooks: { after_create: hook } });
  commitFiles(origin, Object.entries({ 'package-lock.json': lock, '.propr/workflow.yml': workflow }), 'Set up');

  const service = await startService(scope);
  await service.addAgent(AGENT);
  const repository = await service.addRepository(origin, port);
  const times = [];
  for (let round = 0; round <= scaled(5); round++) {
    const task = await service.runTask(repository);
    times.push(agentStartOf(task) - task.submittedAt);
    await service.indexed(repository);
    commitFiles(origin, [['src/moved.ts', `// ${round}\n`]], 'Move on');
  }
  const [first, later] = [times[0], spread(times.slice(1))];
  const figure = "Submitted task → agent's first instruction, this project with `after_create`, a later task";
  return {
    figures: { first, later },
    targets: [ratioTarget(figure, later.median, first, 0.2, 'the first')],
    table: [
      ['Task', 'To the first instruction'],
      ['the first', first],
      ['a later one', cell(later)],
    ],
  };
}
