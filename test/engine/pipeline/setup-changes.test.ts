import { expect, test } from 'vitest';
import { git, makeRepository } from '../../support/git.js';
import { testInstance } from '../../support/instance.js';

const after_create = 'echo refreshed > package-lock.json; echo made > generated.txt; rm -f stale.txt';
const files = { 'package.json': '{}', 'package-lock.json': 'stale', 'stale.txt': '' };

async function published(command: string, workflow = {}) {
  const repo = makeRepository({
    ...files,
    '.propr/workflow.yml': JSON.stringify({ hooks: { after_create }, ...workflow }),
  });
  const task = await (await testInstance()).run(repo, { command });
  expect(task).toMatchObject({ state: 'completed', error: null });
  return task.branch && git(repo, 'diff', '--name-only', 'main', task.branch).split('\n');
}

test.for([
  ['true', null],
  ['touch own.txt', ['own.txt']],
  ['echo more >> generated.txt', ['generated.txt']],
  ['echo "{ }" > package.json', ['package-lock.json', 'package.json']],
] as const)('of what setup changed, an agent that runs `%s` publishes %j', async ([command, paths]) => {
  expect(await published(command)).toEqual(paths);
});

test("a repair round publishes the first round's work, and still nothing of setup's", async () => {
  const command = 'if [ -e first.txt ]; then touch second.txt; else touch first.txt; fi';
  const validation = ['[ ! -e first.txt ] || [ -e second.txt ]'];
  expect(await published(command, { validation })).toEqual(['first.txt', 'second.txt']);
});
