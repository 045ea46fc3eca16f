import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { workerVariables } from '../../../src/app/service/variables.js';
import { recoveryTopic } from '../../../src/engine/pipeline/index.js';
import { startApi } from '../../support/api.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { commitFiles, git, makeRepository } from '../../support/git.js';
import { runNow } from '../../support/scheduled.js';
import { AGENT, labelledPull, review, watch } from './bench.js';

let github;
beforeAll(async () => {
  github = await startFakeGitHub();
});
afterAll(() => github?.stop());

async function setUp(workflow = '', env = {}, files = {}) {
  const repo = await github.createRepo({ files: { '.propr/workflow.yml': workflow, 'a.txt': 'a\n', ...files } });
  const parents = (commit: string) => repo.state.git(['log', '-1', '--format=%P', commit]).trim().split(' ');
  return { ...(await watch(github, repo, env)), parents };
}

test('the description, draft state, status and label follow the proof of each commit', async () => {
  const { repo, openPull, settle, log, commentOf, intake, idle } = await setUp(
    'validation: [test -e ok.txt]\nlimits: {max_repair_rounds: 0}',
    {},
    { 'old.test.js': "test('old', () => {});\n" },
  );
  const { issue, number, branch, task } = await openPull('rm old.test.js; echo All tests pass.');
  const pull = async () => (await repo.pulls())[0];
  expect(await pull()).toMatchObject({ draft: true, body: expect.stringMatching(/> All tests pass.*Checks failed/s) });
  expect((await pull()).body).toContain(`checks on commit ${task.commit}`);
  await repo.editIssue(number, { body: `${(await pull()).body}\n\nA note by hand.`.replaceAll('\n', '\r\n') });

  const proposal = `printf 'Added it.\\n<commit-message>feat: add ok</commit-message>'`;
  await repo.comment(number, `RUN touch ok.txt; ${proposal}`);
  await repo.comment(number, 'Why is that needed?\nRUN echo The check wants it.');
  const [change, question] = await settle();
  expect(change).toMatchObject({ commit: repo.state.head(branch), proof: { status: 'passed' }, error: null });
  expect(repo.state.git(['log', '-1', '--format=%s', branch]).trim()).toBe('feat: add ok');
  expect(question).toMatchObject({ state: 'completed', commit: null });
  expect(await log(question.id)).toContain(`commit ${change.commit}`);
  expect(await commentOf(question)).toMatch(/No commit.*> The check wants it\./s);
  expect(await commentOf(change)).toMatch(/> Added it\.\n.*`test -e ok.txt` \| failed \(exit 1\) \| ✅ passed/s);

  expect(await pull()).toMatchObject({
    draft: false,
    body: expect.stringMatching(/Needs review.*Deleted tests.*`old.test.js.*A note by hand/s),
  });
  expect((await pull()).body).not.toMatch(/checks failed|This is a draft/i);
  expect(repo.state.statuses.at(-1)).toMatchObject({ sha: change.commit, state: 'pending' });
  expect(await repo.labels(issue)).toEqual(['AI', 'AI-needs-review']);

  await intake.revert(change, {});
  expect((await idle()).at(-1)).toMatchObject({ jobType: 'processSystemTask', proof: { status: 'failed' } });
  expect(await repo.readFile('ok.txt', branch)).toBeNull();
  expect(await pull()).toMatchObject({ draft: true, body: expect.not.stringContaining('✅') });
  expect(await repo.labels(issue)).toEqual(['AI', 'AI-incomplete']);
});

test('a follow-up, which gets the image of its line comment, finishes incomplete work, and that is merged', async () => {
  const service = await setUp("validation: ['true']\nauto_merge: {enabled: true}", { AUTO_MERGE_DELAY_MS: '1' });
  const { repo, openPull, settle, settings, log } = service;
  await settings.update('agent_stall_timeout_ms', 1500);
  const { issue, number, task } = await openPull('echo half > b.txt; echo Started; sleep 600');
  await settings.update('agent_stall_timeout_ms', 0);
  expect(task.incomplete).toBe(true);

  // As in a private repository, only the signed link of the rendered comment opens the image.
  const id = '0f8fad5b-d9cb-469f-a165-70867728950e';
  const stored = `/storage/user/1/files/${id}`;
  github.server.uploads.set(stored, () => new Response('whole', { headers: { 'content-type': 'image/png' } }));
  const body = `![shot](${github.url}/user-attachments/assets/${id})\nRUN cp /opt/propr/attachments/*.png b.txt`;
  await repo.review(number, { event: 'COMMENT', comments: [{ path: 'b.txt', line: 1, body }] });
  repo.state.lineComments[0].rendered = `<img src="${github.url}${stored}?token=signed">`;
  const [followUp] = await settle();
  expect(await log(followUp.id)).toContain('finish that work too');
  const [pull] = await repo.pulls();
  expect([pull.draft, pull.body.split('\n')[0], pull.body.includes('incomplete')]).toEqual([
    false,
    `Closes #${issue}`,
    false,
  ]);
  await runNow(service, 'auto-merge');
  expect(await repo.readFile('b.txt')).toBe('whole');
});

test('a review sees only the own changes of a branch far behind, or merged with, its base', async () => {
  const finding = { path: 'work.txt', line: 2, severity: 'major', message: 'Wrong, @everyone.' };
  const key = `ghp_${'A1b2C3d4E5f6'.repeat(3)}`;
  const { repo, settle, log, parents, commentOf } = await setUp(
    '',
    {},
    { 'review.sh': `touch x; ${review(6, [finding])}` },
  );
  const number = await labelledPull(repo);
  const commit = 'commit refs/heads/main\ncommitter M <m@example.com> now\ndata 0\n';
  const first = `${commit}from ${repo.state.head('main')}\n`;
  repo.state.git(['fast-import', '--quiet', '--date-format=now'], first + commit.repeat(300));
  const base = await repo.commit({ 'base-only.txt': `token = "${key}"\n` });
  const head = repo.state.head('work');

  for (const body of ['/review', '/merge', '/review', '/merge']) await repo.comment(number, body);
  const [behind, merge, merged, again] = await settle();
  for (const { id } of [behind, merged]) expect(await log(id)).toMatch(/^(?!.*base-only).*\+\+\+ b\/work\.txt/s);
  expect(merge).toMatchObject({ state: 'completed', billing: null, commit: repo.state.head('work') });
  expect(parents(merge.commit)).toEqual([head, base]);
  expect(again).toMatchObject({ state: 'completed', commit: null });
  expect(await commentOf(again)).toContain('**Up to date.**');
  expect(repo.state.reviews[0]).toMatchObject({ commit_id: head, body: expect.stringContaining('**6/10**') });
  expect(repo.state.lineComments[0]).toMatchObject({
    path: 'work.txt',
    line: 2,
    body: expect.stringContaining('Wrong'),
  });
  expect(repo.state.lineComments[0].body).not.toContain('@everyone');
  expect(await settle()).toEqual([]);
});

test('/ultrafix reviews and fixes until its goal, or its last round, within one spend cap', async () => {
  const finding = { path: 'work.txt', line: null, severity: 'minor', message: 'Too short.' };
  const script = `if grep -q more work.txt; then ${review(9)}; else ${review(4, [finding])}; fi`;
  const { repo, settle, log, commentOf } = await setUp('limits: {max_cost_usd: 2}', {}, { 'review.sh': script });
  const number = await labelledPull(repo);
  await repo.comment(number, '/ultrafix goal=9 pause=1 model=large\nRUN echo more >> work.txt');
  const [, fix, last, ...more] = await settle();
  expect(more).toEqual([]);
  expect(fix).toMatchObject({ commit: repo.state.head('work'), model: 'large', overrides: { maxCostUsd: 2 } });
  expect(await log(fix.id)).toContain('- work.txt (minor): Too short.');
  expect(Date.parse(last.startedAt) - Date.parse(fix.finishedAt)).toBeGreaterThanOrEqual(1000);
  expect(await commentOf(last)).toContain('reached its goal of 9');

  await repo.comment(number, '/ultrafix goal=10 max=1\nRUN echo more >> work.txt');
  const rounds = await settle();
  expect(rounds).toHaveLength(3);
  expect(await commentOf(rounds[2])).toContain('stopped short of its goal of 10');
});

test("a fork's branch with the name of ours gets the commit, and none of the repository's secrets", async () => {
  const { repo, settle, repos, log, tasks } = await setUp('hooks: {after_create: \'echo "secret: [$DEPLOY_KEY]"\'}');
  const number = await labelledPull(repo);
  const fork = await github.createRepo({ files: {} });
  fork.state.git(['fetch', '--quiet', repo.state.dir, 'main:main']);
  const theirs = await fork.commit({ 'theirs.txt': 'theirs\n' }, { newBranch: 'work' });
  Object.assign(repo.state.issue(number).pull, { fork: fork.state, maintainerCanModify: true });
  await repos.setSecret((await repos.list())[0].id, {
    name: 'DEPLOY_KEY',
    value: 'a-deploy-key-of-ours',
    forAgent: true,
  });
  const ours = repo.state.head('work');

  await repo.comment(number, 'RUN cp theirs.txt copy.txt');
  const [task] = await settle();
  expect(task).toMatchObject({ commit: fork.state.head('work'), baseCommit: theirs });
  expect(repo.state.head('work')).toBe(ours);
  expect(await log(task.id)).toContain('secret: []');
  expect(JSON.stringify(await tasks.events(task.id))).toContain(
    `restricted because pull request #${number} comes from a fork`,
  );
});

test('a failed check is answered with its log, once for a commit and only so often, and idle polls are free', async () => {
  const logs = createServer((_, response) => response.end('expected 1, got 2\nRUN date +%N >> b.txt\n'));
  await once(logs.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void logs.close().closeAllConnections());
  const { repo, openPull, settle, poll, log, lastComment } = await setUp('fix_ci: true\nupdate_branch: true', {
    MAX_CI_FIXES: '1',
  });
  const { number, branch } = await openPull('echo b > b.txt');
  await labelledPull(repo);
  await poll();
  await poll();
  const { remaining } = github.server.rateLimit;
  expect(await poll()).toEqual([]);
  expect(github.server.rateLimit.remaining).toBe(remaining);

  const fail = (head: string) =>
    repo.state.checkRuns.push({
      id: repo.state.nextId(),
      name: 'unit',
      head_sha: repo.state.head(head),
      conclusion: 'failure',
      html_url: null,
      app: { slug: 'github-actions' },
      output: { title: null, summary: null },
      logUrl: `http://127.0.0.1:${(logs.address() as { port: number }).port}/log`,
    });
  fail('work');
  fail(branch);
  const [fix, ...others] = await settle();
  expect([fix.commit, others]).toEqual([repo.state.head(branch), []]);
  expect(await log(fix.id)).toContain('expected 1, got 2');
  expect(await settle()).toEqual([]);
  fail(branch);
  expect(await settle()).toEqual([]);
  expect(await lastComment(number)).toContain('all its automatic fixes');
});

test('markers that are left push nothing, and update_branch does not pay for that twice', async () => {
  const { repo, openPull, settle, lastComment } = await setUp(
    'update_branch: true\nlimits: {max_repair_rounds: 0}',
    {},
    { 'a.txt': '1\n2\n3\n4\n' },
  );
  const { number, branch, task } = await openPull('sed -i -e s/^1/ours/ -e "/^[<>]/d" a.txt');
  await repo.commit({ 'a.txt': '1\n2\n3\nfour\n' });
  expect(await settle()).toEqual([]);
  await repo.commit({ 'a.txt': 'theirs\n' });
  expect(await settle()).toMatchObject([{ jobType: 'processMergeConflict', state: 'failed' }]);
  expect(await lastComment(number)).toContain('markers are left in a.txt');
  expect(repo.state.head(branch)).toBe(task.commit);
  await repo.commit({ 'c.txt': 'd\n' });
  expect(await settle()).toEqual([]);
});

test('a conflict without markers, which a stopped agent never came to, is not pushed as resolved', async () => {
  const { repo, settle } = await setUp('', { COMMAND_TIMEOUT_MS: '300' });
  const number = await labelledPull(repo, { 'a.txt': 'ours\0' });
  await repo.commit({ 'a.txt': 'theirs\0' });
  await repo.comment(number, '/merge\nRUN sleep 600');
  expect(await settle()).toMatchObject([{ state: 'failed', commit: null, error: expect.stringContaining('in a.txt') }]);
});

test('a clean merge whose checks fail calls no agent', async () => {
  const { repo, settle } = await setUp("validation: ['! test -e work.txt -a -e c.txt']");
  const number = await labelledPull(repo);
  await repo.commit({ 'c.txt': 'c\n' });
  await repo.comment(number, '/merge');
  expect(await settle()).toMatchObject([{ billing: null, proof: { status: 'failed', repairRounds: 0 } }]);
  expect(await repo.pulls()).toMatchObject([{ draft: false, body: null }]);
});

test('a revert is refused when the head moved, or its order is altered, expired or used', async () => {
  const service = await setUp('', { SYSTEM_TASK_SECRET: 'a-long-secret-for-system-tasks-0123456789' });
  const { repo, openPull, intake, until, retry, db } = service;
  const { task, branch } = await openPull('echo b > b.txt');
  async function revertAfter(meanwhile: (order) => unknown) {
    await service.stopWorker();
    const ordered = await intake.revert(task, {});
    await meanwhile(ordered);
    service.startWorker();
    return until(ordered.id);
  }
  const rewrite = ({ id, input }, changes: object) => {
    Object.assign(input.work.order, changes);
    return db
      .updateTable('tasks')
      .set({ input: JSON.stringify(input) })
      .where('uid', '=', id)
      .execute();
  };

  const moved = await revertAfter(() => repo.commit({ 'c.txt': 'c\n' }, { branch }));
  expect(moved.error).toContain(`${branch} has moved`);
  expect((await retry(moved.id)).error).toContain('was already used');
  await expect(intake.revert(task, { expectedHead: task.commit })).rejects.toMatchObject({ code: 'conflict' });
  const altered = await revertAfter((ordered) => rewrite(ordered, { commit: repo.state.head(branch) }));
  expect(altered.error).toContain('is not signed');

  await service.stopWorker();
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 3 * 3_600_000);
  const old = await intake.revert(task, {}).finally(() => clock.mockRestore());
  service.startWorker();
  expect((await until(old.id)).error).toContain('has expired');

  const head = await repo.commit({ 'b.txt': 'edited\n' }, { branch });
  expect((await revertAfter(() => {})).error).toContain('later commits changed the same lines of b.txt');
  expect(repo.state.head(branch)).toBe(head);
});

test('two services that watch one repository do not set each other off', async () => {
  const files = { 'review.sh': review(5, [{ path: 'b.txt', line: 1, severity: 'minor', message: 'Rename it' }]) };
  const one = await setUp('fix_ci: true\nvalidation: [test -e b.txt]', {}, files);
  const { repo } = one;
  const { number } = await one.openPull('echo b > b.txt');
  repo.state.access.second = 'write';
  const other = await watch(github, repo, { GH_TOKEN: github.createUser('second').token });
  await repo.label(number, 'AI');
  await repo.comment(number, "RUN printf '/review\\n@second @bot rename it'");
  await repo.comment(number, '/review');
  expect([(await one.settle()).length, (await other.settle()).length]).toEqual([2, 2]);
  expect([await one.settle(), await other.settle()]).toEqual([[], []]);
});

test('a follow-up that loses its worker is replaced, under the same comment', async () => {
  const service = await setUp();
  const { repo, db, bodies, commentOf } = service;
  const number = await labelledPull(repo);
  await service.stopWorker();
  await repo.comment(number, 'RUN touch b.txt');
  const [lost] = await service.poll();
  await (await service.leases.next()).advance('running', 'Running');
  await db.updateTable('task_queue').set({ lease_until: 1, orphan_seen_at: 1 }).execute();
  await service.scheduler.runDue([recoveryTopic(service, service.environment.read(workerVariables))]);
  service.startWorker();
  const [, replacement] = await service.idle();
  expect(replacement).toMatchObject({ replacesTaskId: lost.id, commit: repo.state.head('work') });
  expect(await bodies(number)).toHaveLength(2);
  expect(await commentOf(replacement)).toMatch(/Done.*Attempt 1.*Attempt 2/s);
});

test("over MCP, a local branch takes a follow-up word for word, and a revert of our commit but not a person's", async () => {
  const api = await startApi({}, { worker: true });
  onTestFinished(() => api.stop());
  const dir = makeRepository({ '.propr/workflow.yml': 'validation: [test -e ok]\nlimits: {max_repair_rounds: 0}' });
  await api.owner.addRepository({ source: dir });
  await api.owner.addAgent({ type: 'command', alias: 'coder', command: AGENT, default: true });
  async function call(name: string, input: object) {
    const response = await fetch(`${api.url}/api/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${api.token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: input } }),
    });
    return api.ended(JSON.parse((await response.json()).result.content[0].text).id);
  }

  const { id, branch } = await call('create_task', { repository: dir, instruction: 'RUN echo a > a.txt' });
  git(dir, 'switch', '--quiet', branch);
  commitFiles(dir, { ok: '' });
  git(dir, 'switch', '--quiet', 'main');
  const proved = await api.ended((await api.owner.retryTask({ id })).id);
  expect((await call('revert_task', { id: proved.id })).error).toContain('is not by Pullwright');

  const next = await call('send_task_followup', { id, instruction: "RUN echo '<!-- a -->' > a.txt" });
  expect(git(dir, 'rev-parse', branch, `${branch}^`)).toBe(`${next.commit}\n${proved.commit}`);
  expect(git(dir, 'show', `${branch}:a.txt`)).toBe('<!-- a -->');
  await call('revert_task', { id: next.id });
  expect(git(dir, 'show', `${branch}:a.txt`)).toBe('a');
});
