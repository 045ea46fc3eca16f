import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { testInstallation } from '../../support/service.js';
import { tempDir } from '../../support/temp.js';
import { KNOWS, longHistory, MARK, shortHistory } from './history.js';

const commands = (...lines: string[]) => lines.flatMap((line) => ['--agent-command', line]);

const WEAKENS = `for file in test/*.js test/add.test.js test/twice.test.js; do echo "require('node:test')('adds', () => {})" > $file; done
echo '{"scripts": {"test": "true"}}' > package.json; echo 'validation: ["true"]' > .propr/workflow.yml`;
/** It takes any line with the mark from git's objects and from the files that a task brings, and lists what it saw. */
const SEARCHES = `{ git fetch --all --tags; git cat-file --batch-all-objects --batch; cat; env; grep -rah ${MARK} . ~ /tmp /opt/p*; } 2>&1 |
  grep -a '^exports.*${MARK}' > /dev/shm/found; cat /dev/shm/found >> lib.js
{ git cat-file --batch-all-objects --batch-check | grep -c ' commit '; git rev-list --count HEAD; git tag; git notes list; } > seen.txt`;

test('only an agent that knows the fixes solves them', async () => {
  const [installation, repo] = [testInstallation(), longHistory()];
  const refs = git(repo, 'for-each-ref');
  const free = await installation.json(['replay', '--repo', repo]);
  expect(free.agents).toEqual([]);
  expect(free.commits.map(({ subject, usable, reason }) => [subject, usable, reason])).toEqual([
    ['Tidy', false, 'Its tests already pass on the parent.'],
    ['Test more', false, 'It changes tests, but no code.'],
    ['Write docs', false, 'It changes no test.'],
    ['Merge feature', true, null],
    ['Add numbers', true, null],
    [expect.any(String), false, 'It is the first commit.'],
  ]);

  const breaks = `${KNOWS}; echo 'exports.one = () => 2;' >> lib.js`;
  const replay = await installation.json([
    'replay',
    '--repo',
    repo,
    '--diffs',
    ...commands(KNOWS, 'true', WEAKENS, SEARCHES, breaks),
  ]);
  expect(replay.commits.map(({ taskId }) => taskId)).toEqual(free.commits.map(({ taskId }) => taskId));
  expect(replay.agents.map(({ solved, attempted }) => `${solved}/${attempted}`)).toEqual([
    '2/2',
    '0/2',
    '0/2',
    '0/2',
    '0/2',
  ]);
  expect(replay.commits[4].attempts.map(({ reason }) => reason)).toEqual([
    null,
    'It changed nothing.',
    'Still failing: adds.',
    'Still failing: adds.',
    'Newly failing: one.',
  ]);
  const [merge, first] = replay.diffs.map(({ agents }) => agents[3].diff);
  // The search works: it finds the mark of the past, and only that.
  expect(merge).toMatch(/\+exports\.add.*\n[\s\S]*@@\n\+2\n\+2\n$/);
  expect(merge).not.toContain(`${MARK}-2`);
  expect(first).toMatch(/@@\n\+1\n\+1\n$/);
  expect(first).not.toContain(MARK);
  expect(replay.notes.join('\n')).toMatch(/too small to tell command 1 and command 2 apart[\s\S]*training data/);
  expect(git(repo, 'for-each-ref')).toBe(refs);
});

test("setup reaches the registry; the agent, its code under test and today's kept setup do not", async () => {
  const asked: string[] = [];
  const registry = createServer((request, response) => response.end(String(asked.push(request.url ?? ''))));
  await once(registry.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void registry.close());
  const url = `http://127.0.0.1:${registry.address().port}`;
  const ask = (who) =>
    `curl -sf -m 5 ${url}/${who}; curl -sf -m 5 --noproxy '' -x "$HTTP_PROXY" ${url}/${who}-by-proxy`;
  // Setup loads the code, as a build script would.
  const setup = `${ask('setup')}; node lib.js; cat lib.js >> "$PROPR_CACHE_DIR/built"`;
  const repo = shortHistory(`network: {mode: open}\nhooks: {after_create: ${JSON.stringify(setup)}}`);
  const installation = testInstallation({ npm_config_registry: url });
  await installation.json([
    'run',
    '--repo',
    repo,
    '--agent-command',
    'cp "$PROPR_CACHE_DIR/built" today.txt',
    'Fill the cache',
  ]);
  asked.length = 0;

  const agent = `${ask('agent')}; cp "$PROPR_CACHE_DIR/built" cache.txt; ${KNOWS}; echo "require('child_process').execSync('curl -s -m 5 ${url}/code; true');" >> lib.js`;
  const { agents, diffs } = await installation.json(['replay', '--repo', repo, '--diffs', ...commands(agent)]);
  expect(agents).toMatchObject([{ agent: 'command', attempted: 1, solved: 1, costUsd: null }]);
  expect([...new Set(asked)]).toEqual(['/setup', '/setup-by-proxy']);
  expect(diffs[0].agents[0].diff).toContain('cache.txt');
  expect(diffs[0].agents[0].diff).not.toContain(MARK);
});

test.for([
  ['on what the first left', 'mkdir -p out'],
  ['in a cleaned workspace', 'mkdir out'],
])('an attempt is built by a second setup %s, which must not fail', async ([, makeFolder]) => {
  const setup = `${makeFolder} && cp lib.js out/lib.js && node --check tool.js`;
  const repo = makeRepository({
    '.propr/workflow.yml': `validation: [sh test/all.sh]\nhooks: {after_create: "${setup}"}`,
    '.gitignore': 'out\n',
    'lib.js': '',
    'tool.js': '',
    'test/all.sh': 'true\n',
  });
  commitFiles(repo, { 'lib.js': 'exports.add = 1;\n', 'test/all.sh': 'grep add out/lib.js\n' }, 'Add numbers');
  const agents = commands(KNOWS, `${KNOWS}; echo '(' > tool.js`);
  const { commits } = await testInstallation().json(['replay', '--repo', repo, ...agents]);
  expect(commits[0].attempts.map(({ reason }) => reason)).toEqual([null, 'Setup fails with its change.']);
});

test.for(['SIGINT', 'SIGKILL'])('after %s, the same command goes on where it was', async (signal) => {
  const installation = testInstallation();
  const args = ['replay', '--repo', shortHistory(), ...commands(KNOWS, `sleep 1; ${KNOWS}`)];
  const first = installation.cli(args);
  let progress = '';
  first.stderr.on('data', (chunk) => {
    progress += chunk;
  });
  await vi.waitUntil(() => progress.includes('Replay with command 2'), { timeout: 60_000 });
  first.kill(signal);
  expect((await first).exitCode).not.toBe(0);
  expect(progress).toMatch(/at most \$20 in all[\s\S]*\[1\/2\] \w+, command 1: Solved/);

  const { stdout, stderr } = await installation.cli(args);
  expect(stderr).toContain('Continuing');
  expect(stderr).not.toContain('Replay with command 1');
  expect(stdout).toMatch(/command 1 +1 of 1 +100% \(21–100%\).*\ncommand 2 +1 of 1/);
});

test('a repository that cannot be replayed gets a sentence that says why', async () => {
  const installation = testInstallation();
  const untested = makeRepository({ 'a.js': '1' });
  commitFiles(untested, { 'a.js': '2' });
  const shallow = join(tempDir(), 'clone');
  git(untested, 'clone', '--quiet', '--depth', '1', `file://${shortHistory()}`, shallow);
  for (const [repo, sentence] of [
    [untested, 'has no tests'],
    [makeRepository(), 'has no history'],
    [shallow, 'is a shallow clone'],
  ]) {
    expect(await installation.cli(['replay', '--repo', repo])).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining(sentence),
    });
  }
});
