import { afterAll, beforeAll, expect, test } from 'vitest';
import { Material } from '../../../../src/engine/pipeline/index.js';
import { startFakeGitHub } from '../../../support/fake-github.js';
import { openParts } from './parts.js';

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github?.stop());

async function setUp() {
  const [repo, parts] = await Promise.all([github.createRepo(), openParts(github.env)]);
  await parts.watch(repo.url);
  return { ...parts, repo };
}

test("a trigger from an outsider's template, a triager or a deleted account starts nothing", async () => {
  const { repo, poll, all } = await setUp();
  await repo.label(await repo.createIssue({ as: github.outsider }), 'AI', github.outsider);
  await repo.label(await repo.createIssue(), 'AI', github.createUser('triager'));
  repo.state.issue(await repo.createIssue({ labels: ['AI'] })).events[0].actor = null;
  await poll();
  expect(await all()).toEqual([]);
  expect(repo.state.comments).toEqual([]);
});

test("deleted authors and null bodies are harmless, and a bot's comment steers nothing", async () => {
  const { repo, poll, all, job, context } = await setUp();
  const number = await repo.createIssue({ title: 'Tidy up', labels: ['AI'] });
  Object.assign(repo.state.issue(number), { user: null, body: null });
  (await repo.comment(number, 'From a ghost')).user = null;
  (await repo.comment(number, 'Emptied')).body = null;
  repo.state.access['helper[bot]'] = 'write';
  await repo.comment(number, 'From a bot', github.createUser('helper[bot]'));
  await poll();

  const assignment = await job.assign(await context((await all())[0].id));
  expect(await assignment.request({ material: new Material(), messages: [] })).toBe(
    `Resolve issue #${number} of ${repo.fullName}.\n\n# Tidy up`,
  );
});

test('a label that the timeline shows late is started when it does', async () => {
  const { repo, poll, all } = await setUp();
  const issue = repo.state.issue(await repo.createIssue({ labels: ['AI'] }));
  const late = issue.events.splice(0);
  await poll();
  expect(await all()).toEqual([]);
  issue.events.push(...late);
  await poll();
  expect(await all()).toHaveLength(1);
});

test('a poll that finds nothing new uses none of the rate limit, even with a task under way', async () => {
  const { repo, poll, all } = await setUp();
  await repo.createIssue({ labels: ['AI'] });
  await poll();
  await poll();
  const { remaining } = github.server.rateLimit;
  await poll();
  expect(await all()).toHaveLength(1);
  expect(github.server.rateLimit.remaining).toBe(remaining);
});
