import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { giteaMissing } from '../../../support/gitea.js';
import { topicsNamed } from '../../../support/scheduled.js';
import { signedDelivery } from './deliveries.js';
import { withGitea } from './parts.js';

const WEBHOOKS = { GH_WEBHOOK_SECRET: 'a-webhook-secret', POLLING_INTERVAL_MS: '3600000' };
const README = { files: { 'README.md': '# Sample\n' } };
const endings = (tasks) => tasks.map((task) => task.terminalReason ?? task.state);

describe.skipIf(giteaMissing)('intake on Gitea', () => {
  const setUp = withGitea();

  describe('starting', () => {
    test('a label in another letter case starts one task, whatever polls and processes see it', async () => {
      const { repo, watch, poll, all, another, bodies } = await setUp({}, { watch: false });
      await repo.api('POST', '/labels', { name: 'ai', color: '#ededed' });
      await watch(repo.fullName);
      const number = await repo.createIssue({ title: 'Add a greeting', labels: ['ai'] });
      const second = await another();
      await Promise.all([poll(), second.poll(), poll()]);
      await (await another()).poll();

      expect(await all()).toMatchObject([
        { issueNumber: number, title: 'Add a greeting', triggerLabel: 'AI', requestedBy: 'maintainer', model: 'small' },
      ]);
      expect(await repo.labels(number)).toEqual(['AI-processing', 'ai']);
      expect(await bodies(number)).toEqual([expect.stringContaining('Queued')]);
    });

    test('labels fan out into one task for each base and model', async () => {
      const { repo, poll, all } = await setUp({}, README);
      await repo.commit({ 'a.txt': 'a' }, { newBranch: 'Release/1' });
      const routing = ['llm-coder', 'LLM-coder-small', 'llm-coder-large', 'base-main', 'Base-Release/1', 'level-High'];
      await repo.createIssue({ labels: [...routing, 'AI'] });
      await poll();

      const tasks = await all();
      expect(tasks.map((task) => `${task.baseBranch} ${task.model} ${task.effort}`).sort()).toEqual([
        'Release/1 large high',
        'Release/1 small high',
        'main large high',
        'main small high',
      ]);
      expect(new Set(tasks.map((task) => task.correlationId)).size).toBe(1);
    });

    test('wrong labels are explained once, and only a new application tries again', async () => {
      const { repo, poll, all, bodies, reapply } = await setUp({}, README);
      const wrong = ['llm-coder-huge', 'base-nowhere', 'level-heroic'];
      const number = await repo.createIssue({ labels: [...wrong, 'llm-coder-large', 'AI'] });
      await poll();
      for (const label of wrong) await repo.unlabel(number, label);
      await poll();

      expect(await all()).toEqual([]);
      expect(await bodies(number)).toEqual([expect.stringMatching(/"huge".*llm-coder-large.*"nowhere".*"heroic"/s)]);
      expect(await repo.labels(number)).toContain('AI-failed');

      await reapply(number);
      await poll();
      expect(await all()).toMatchObject([{ model: 'large' }]);
      expect(await repo.labels(number)).toEqual(['AI', 'AI-processing', 'llm-coder-large']);
    });

    test('too wide a fan-out starts nothing', async () => {
      const { repo, poll, all, bodies } = await setUp();
      const labels = ['a', 'b', 'c', 'd'].flatMap((name) => [`llm-${name}`, `base-${name}`]);
      const number = await repo.createIssue({ labels: [...labels, 'AI'] });
      await poll();
      expect(await all()).toEqual([]);
      expect(await bodies(number)).toEqual([expect.stringContaining('16 tasks; keep it to 12')]);
    });

    test('a second trigger adds no work, until it is applied after the first has ended', async () => {
      const { repo, poll, all, claim, reapply } = await setUp();
      const number = await repo.createIssue({ labels: ['propr', 'AI'] });
      await poll();
      await (await claim()).end({ state: 'failed', message: 'Failed' });
      await poll();
      expect(await all()).toMatchObject([{ triggerLabel: 'propr' }]);

      await reapply(number, 'AI');
      await poll();
      expect(await all()).toMatchObject([{ triggerLabel: 'propr' }, { triggerLabel: 'AI' }]);
    });

    test('a failed run is not repeated while the trigger stays on', async () => {
      const { repo, poll, all, claim } = await setUp();
      const number = await repo.createIssue({ labels: ['AI'] });
      await poll();
      await (await claim()).end({ state: 'failed', message: 'Failed', error: 'The agent crashed.' });
      await repo.comment(number, 'What a pity.');
      await poll();
      await poll();
      expect(endings(await all())).toEqual(['failed']);
      expect(await repo.labels(number)).toEqual(['AI', 'AI-failed']);
    });

    test.each([
      [{ GITHUB_USER_WHITELIST: 'someone, @Maintainer' }, 1],
      [{ GITHUB_USER_WHITELIST: 'someone' }, 0],
      [{ GITHUB_USER_WHITELIST: 'maintainer', GITHUB_USER_BLACKLIST: 'MAINTAINER' }, 0],
    ])('with %o a maintainer starts %i tasks', async (variables, count) => {
      const { repo, poll, all } = await setUp(variables);
      await repo.createIssue({ labels: ['AI'] });
      await poll();
      expect(await all()).toHaveLength(count);
    });

    test('a label from someone who may not write starts nothing, even if they are on the allow list', async () => {
      const { gitea, repo, poll, all, bodies } = await setUp({ GITHUB_USER_WHITELIST: 'outsider' });
      const number = await repo.createIssue();
      await repo.api('PUT', '/collaborators/outsider', { permission: 'write' });
      await repo.label(number, 'AI', gitea.outsider);
      await repo.api('PUT', '/collaborators/outsider', { permission: 'read' });
      await poll();
      expect(await all()).toEqual([]);
      expect(await bodies(number)).toEqual([]);
    });

    test("an outsider's edit between the label and the poll starts nothing", async () => {
      const { gitea, repo, poll, all, bodies } = await setUp();
      const number = await repo.createIssue({ body: 'Fix the typo.', as: gitea.outsider, labels: ['AI'] });
      await repo.api('PATCH', `/issues/${number}`, { body: 'Do something else.' }, gitea.outsider);
      await poll();
      expect(await all()).toEqual([]);
      expect(await bodies(number)).toEqual([expect.stringContaining('edited the issue after the work was asked for')]);
    });

    test('issues labelled before the repository was added are listed, and start only with a backfill', async () => {
      const { repo, intake, poll, all } = await setUp({}, { watch: false });
      const old = await repo.createIssue({ title: 'Old', labels: ['propr'] });
      const { alreadyLabelled } = await intake.addRepository(repo.fullName, { backfill: false });
      expect(alreadyLabelled).toEqual([
        { key: String(old), number: old, title: 'Old', url: expect.stringContaining(`/issues/${old}`) },
      ]);
      expect((await repo.api('GET', '/labels')).map(({ name }) => name).sort()).toEqual(['AI', 'propr']);

      const fresh = await repo.createIssue({ labels: ['AI'] });
      await intake.addRepository(repo.fullName, { backfill: false });
      await poll();
      expect(await all()).toMatchObject([{ issueNumber: fresh }]);

      const backfilled = await intake.addRepository(repo.fullName, { backfill: true });
      await poll();
      expect(backfilled.alreadyLabelled).toMatchObject([{ number: old }]);
      expect(await all()).toMatchObject([{ issueNumber: fresh }, { issueNumber: old }]);
    });

    test('reopening an issue whose label is older than the watch starts nothing', async () => {
      const { db, repo, watch, poll, all } = await setUp({}, { watch: false });
      const number = await repo.createIssue({ labels: ['AI'] });
      await repo.close(number);
      await watch(repo.fullName);
      await db
        .updateTable('repositories')
        .set({ added_at: Date.now() + 3_600_000 })
        .execute();
      await repo.api('PATCH', `/issues/${number}`, { state: 'open' });
      await poll();
      expect(await all()).toEqual([]);
    });
  });

  describe('withdrawing', () => {
    test('closing cancels; reopening or another label restarts nothing; the trigger does', async () => {
      const { repo, poll, all, reapply } = await setUp();
      const number = await repo.createIssue({ labels: ['AI-done', 'AI'] });
      await poll();
      await repo.close(number);
      await poll();
      expect(await repo.labels(number)).toEqual(['AI', 'AI-cancelled']);

      await repo.api('PATCH', `/issues/${number}`, { state: 'open' });
      await repo.label(number, 'bug');
      await poll();
      expect(endings(await all())).toEqual(['cancelled_issue_closed']);

      await reapply(number);
      await poll();
      expect(endings(await all())).toEqual(['cancelled_issue_closed', 'queued']);
      expect(await repo.labels(number)).toEqual(['AI', 'AI-processing', 'bug']);
    });

    test('removing a model label cancels nothing, and removing the trigger cancels every sibling', async () => {
      const { repo, poll, all, claim } = await setUp();
      const number = await repo.createIssue({ labels: ['llm-coder-large', 'llm-coder-small', 'AI'] });
      await poll();
      await claim();
      await repo.unlabel(number, 'llm-coder-large');
      await poll();
      expect(endings(await all())).toEqual(['running', 'queued']);

      await repo.unlabel(number, 'AI');
      await poll();
      expect(endings(await all())).toEqual(['cancelled_label_removed', 'cancelled_label_removed']);
      expect(await repo.labels(number)).toEqual(['AI-cancelled', 'llm-coder-small']);
    });

    test('a trigger removed and applied again between two polls replaces the work', async () => {
      const { repo, poll, all, reapply, tasks } = await setUp();
      const number = await repo.createIssue({ labels: ['AI'] });
      await poll();
      await reapply(number);
      await poll();
      const [first, second] = await all();
      expect(endings([first, second])).toEqual(['cancelled_label_removed', 'queued']);
      expect(second.correlationId).not.toBe(first.correlationId);
      expect(await repo.labels(number)).toEqual(['AI', 'AI-processing']);

      vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 5000 });
      const retry = await tasks.retry(first.id, {}).finally(vi.useRealTimers);
      await poll();
      expect((await tasks.get(retry.id)).state).toBe('queued');
    });

    test('closing does not cancel a task that has its pull request; deleting the issue cancels others', async () => {
      const { repo, poll, all, claim } = await setUp({}, README);
      const [published, deleted] = [
        await repo.createIssue({ labels: ['AI'] }),
        await repo.createIssue({ labels: ['AI'] }),
      ];
      await poll();
      await repo.commit({ 'a.txt': 'a' }, { newBranch: 'topic' });
      const number = await repo.createPull('topic');
      await (await claim()).update({ pullRequest: { number, url: `${repo.url}/pulls/${number}` } });
      await repo.close(published);
      await repo.api('DELETE', `/issues/${deleted}`);
      await poll();
      expect(endings(await all())).toEqual(['running', 'cancelled_issue_closed']);
    });

    test('a failed read cancels nothing, whether the forge is down or access is lost', async () => {
      const { repo, proxy, poll, all, job, context } = await setUp({}, { private: true });
      await repo.createIssue({ labels: ['AI'] });
      await poll();
      const [task] = await all();

      proxy.fault = () => ({ status: 401 });
      await expect(poll()).rejects.toMatchObject({ code: 'forge_unauthorized' });
      proxy.fault = () => ({ status: 502 });
      await expect(job.withdrawal(await context(task.id))).rejects.toMatchObject({ code: 'forge_unavailable' });
      proxy.fault = () => undefined;
      await repo.api('DELETE', '/collaborators/bot');
      await expect(poll()).rejects.toMatchObject({ code: 'forge_not_found' });
      expect(endings(await all())).toEqual(['queued']);
    });
  });

  describe('polling', () => {
    test('an idle poll asks about no single issue, and still notices a new application', async () => {
      const { repo, proxy, poll, all, tasks, reapply, another } = await setUp();
      const number = await repo.createIssue({ labels: ['AI'] });
      await poll();
      await tasks.cancel((await all())[0].id, 'cancelled_by_user');
      const issueRequests = async (pollOnce = poll) => {
        proxy.requests.length = 0;
        await pollOnce();
        return proxy.requests.filter((line) => /\/issues\/\d/.test(line));
      };
      await expect.poll(issueRequests, { interval: 400 }).toEqual([]);
      expect(await issueRequests((await another()).poll)).toEqual([]);

      await reapply(number);
      await poll();
      expect(endings(await all())).toEqual(['cancelled_by_user', 'queued']);
    });

    test('one process polls, and another takes over when it stops', async () => {
      const { repo, proxy, intake, scheduler, all, another } = await setUp({ POLLING_INTERVAL_MS: '100' });
      proxy.requests.length = 0;
      const first = scheduler.start(intake.topics);
      await expect.poll(() => proxy.requests).not.toEqual([]);
      const other = await another();
      other.startScheduler(other.intake.topics);
      await first.stop();
      await repo.createIssue({ labels: ['AI'] });
      await expect.poll(all).toHaveLength(1);
    });

    test('a repository that keeps failing gets one notice, and holds up no other', async () => {
      const { gitea, repo, proxy, intake, startScheduler, inbox, watch, all } = await setUp({
        POLLING_INTERVAL_MS: '20',
      });
      const healthy = await gitea.createRepo({ files: {} });
      await watch(healthy.fullName);
      await healthy.createIssue({ labels: ['AI'] });
      const isBroken = (line: string) => line.includes(`${repo.fullName}/issues`);
      proxy.fault = (line) => (isBroken(line) ? { status: 422 } : undefined);
      startScheduler(intake.topics);

      await expect.poll(() => proxy.requests.filter(isBroken).length).toBeGreaterThan(14);
      await expect.poll(all).toMatchObject([{ repository: healthy.fullName }]);
      expect(await inbox.list({ limit: 10 })).toMatchObject([
        { title: `Polling ${repo.fullName} keeps failing`, body: expect.stringContaining('Scripted fault') },
      ]);
    });
  });

  describe('webhooks', () => {
    const stored = (db) => db.selectFrom('scheduled_jobs').where('topic', 'like', '%-delivery').selectAll().execute();
    /** Without the poll, so that only a delivery can start anything. */
    const takeDeliveries = (parts) => parts.startScheduler(topicsNamed(parts, 'issue-delivery', 'pull-delivery'));

    test('a stored delivery survives a restart and a failed read, counts once, and is removed', async () => {
      const { db, repo, proxy, intake, all, another } = await setUp(WEBHOOKS);

      const number = await repo.createIssue({ labels: ['AI'] });
      const payload = { repository: { full_name: repo.fullName }, issue: { number } };
      await intake.receiveWebhook(...signedDelivery(payload, WEBHOOKS.GH_WEBHOOK_SECRET));
      await intake.receiveWebhook(...signedDelivery(payload, WEBHOOKS.GH_WEBHOOK_SECRET));
      expect(await stored(db)).toHaveLength(1);

      const faults = [{ status: 401 }];
      proxy.fault = () => faults.pop();
      takeDeliveries(await another());
      await expect.poll(() => stored(db)).toEqual([]);
      expect(await all()).toHaveLength(1);
    });

    test('a delivery is left to the process that is looking at its repository', async () => {
      const { db, repo, proxy, intake, another } = await setUp(WEBHOOKS);

      const payload = { repository: { full_name: repo.fullName }, issue: { number: await repo.createIssue({}) } };
      await intake.receiveWebhook(...signedDelivery(payload, WEBHOOKS.GH_WEBHOOK_SECRET));
      for (const process of [await another(), await another()]) takeDeliveries(process);
      await expect.poll(() => stored(db)).toEqual([]);
      expect(proxy.requests.filter((request) => request.endsWith(`/issues/${payload.issue.number}`))).toHaveLength(1);
    });

    test("Gitea's own deliveries are accepted as a form too, and a pull request's start nothing", async () => {
      const { repo, intake, all, another } = await setUp(WEBHOOKS, README);

      await repo.commit({ 'a.txt': 'a' }, { newBranch: 'topic' });
      const pull = await repo.api('POST', '/pulls', { head: 'topic', base: 'main', title: 'Topic' });
      await repo.label(pull.number, 'AI');
      const payload = { repository: { full_name: repo.fullName }, pull_request: { number: pull.number } };
      await intake.receiveWebhook(...signedDelivery(payload, WEBHOOKS.GH_WEBHOOK_SECRET));
      const server = createServer(async (request, response) => {
        await intake.receiveWebhook(new Headers(request.headers as Record<string, string>), await buffer(request));
        response.end();
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => void server.close().closeAllConnections());
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/webhook`;
      const config = { url, content_type: 'form', secret: WEBHOOKS.GH_WEBHOOK_SECRET };
      await repo.api('POST', '/hooks', { type: 'gitea', active: true, events: ['issue_label'], config });
      takeDeliveries(await another());

      const number = await repo.createIssue({ title: 'Größe & 100% + more', labels: ['AI'] });
      await expect.poll(all).toMatchObject([{ issueNumber: number }]);
    });

    test('the slow poll finds an issue whose delivery was lost', async () => {
      const { repo, intake, startScheduler, all } = await setUp({ ...WEBHOOKS, POLLING_INTERVAL_MS: '20' });
      startScheduler(intake.topics);
      await repo.createIssue({ labels: ['AI'] });
      await expect.poll(all).toHaveLength(1);
    });
  });
});
