import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { registry } from '../../../src/adapters/forges/registry.js';
import { PNG } from '../../features/pull-requests/gitea-steps.js';
import { startFakeGitHub } from '../../support/fake-github.js';
import { startFakeGitLab } from '../../support/fake-gitlab.js';
import { giteaMissing, startGitea } from '../../support/gitea.js';
import { tempDir } from '../../support/temp.js';
import { startMadeUpForge } from '../made-up/forge.js';
import { trackerContract } from '../trackers/contract.js';
import { failure, faultyProxy, forgesWith, git } from './support.js';

async function startLocal() {
  async function createRepo() {
    const dir = tempDir();
    await git(dir, ['init', '-q', '-b', 'main']);
    await git(dir, ['commit', '-q', '--allow-empty', '-m', 'Start']);
    return { url: dir, fullName: dir };
  }
  return { env: {}, createRepo, stop() {} };
}

const asApp = () => startFakeGitHub().then((github) => ({ ...github, env: github.appEnv }));
const beds = [
  { title: 'local', forge: 'local', start: startLocal, hosted: false },
  { title: 'Gitea', forge: 'gitea', start: startGitea, hosted: true, skip: giteaMissing },
  { title: 'GitHub by token', forge: 'github', start: startFakeGitHub, hosted: true },
  { title: 'GitHub as an App', forge: 'github', start: asApp, hosted: true },
  { title: 'GitLab', forge: 'gitlab', start: startFakeGitLab, hosted: true },
  { title: 'A made-up forge', forge: 'grove', start: startMadeUpForge, hosted: true, inMemory: true },
];

test('every forge folder is in the registry and under this contract', () => {
  const entries = readdirSync(new URL('../../../src/adapters/forges', import.meta.url), { withFileTypes: true });
  const folders = entries.filter((entry) => entry.isDirectory() && entry.name !== 'rest').map(({ name }) => name);
  expect(new Set(Object.keys(registry))).toEqual(new Set(folders));
  expect(new Set(beds.filter(({ inMemory }) => !inMemory).map(({ forge }) => forge))).toEqual(new Set(folders));
});

for (const { title, forge: kind, start, hosted, inMemory, skip } of beds) {
  describe.skipIf(skip)(title, () => {
    let bed;
    /** For the tests that need no repository of their own. */
    let shared;
    let branches = 0;
    beforeAll(async () => {
      bed = await start();
      if (hosted) shared = await bed.createRepo({ files: { 'a.txt': 'one\ntwo\nthree\n' } });
    });
    afterAll(() => bed?.stop());

    const forges = (env = bed.env) => forgesWith(env, undefined, bed.moreForges);

    function open(repo = shared, env = bed.env) {
      const forge = forges(env).open({ forge: kind, name: repo.fullName });
      return { repo, forge, tracker: forge.issues, pulls: forge.pullRequests };
    }

    async function openThroughProxy() {
      const proxy = await faultyProxy(bed.url);
      const env = JSON.parse(JSON.stringify(bed.env).replaceAll(bed.url, proxy.url));
      return { proxy, ...open(shared, env) };
    }

    async function newBranch(repo = shared, files = { 'a.txt': 'one\n2\nthree\n' }) {
      const headBranch = `pullwright/${++branches}-é#`;
      const commit = await repo.commit(files, { newBranch: headBranch, message: headBranch });
      return { commit, draft: { headBranch, baseBranch: 'main', title: 'Change it', body: 'Why', draft: false } };
    }

    test.runIf(hosted)(
      'a line comment gets one reply in its thread, and files are shown outside the change',
      async () => {
        const { repo, pulls } = open();
        const { number } = await pulls.ensure((await newBranch()).draft);
        await repo.review(number, { event: 'COMMENT', comments: [{ path: 'a.txt', line: 2, body: 'Why?' }] });
        const lineComments = async () => (await pulls.reviews(number)).flatMap(({ comments }) => comments);
        const [{ thread }] = await lineComments();
        for (const _ of [1, 2]) await pulls.ensureReply(number, thread, 'answer', 'Because.');
        expect(await lineComments()).toMatchObject([
          { marker: null },
          { thread, marker: 'answer', lines: { last: 2 } },
        ]);

        const files = [{ name: '1-base-page.png', content: PNG }];
        for (const _ of [1, 2])
          await pulls.showFiles(number, 'files', files, (addresses) => [...addresses.values()].join());
        const comments = await pulls.comments(number);
        expect(comments).toMatchObject([{ marker: 'files', body: expect.stringMatching(/http\S+$/) }]);
        if (kind === 'gitea' || kind === 'gitlab')
          expect((await pulls.attachment(number, /http\S+$/.exec(comments[0].body)[0], 1000)).data).toEqual(PNG);
        if (kind === 'github')
          expect(repo.state.git(['ls-tree', '--name-only', 'refs/pullwright/files'])).toBe('1-base-page.png\n');
        expect((await pulls.diff(number, 1000)).match(/^[-+].*/gm)).toEqual([
          '--- a/a.txt',
          '+++ b/a.txt',
          '-two',
          '+2',
        ]);
      },
    );

    test.runIf(kind === 'gitea')("a package's name is disarmed only where it would ping a team", async () => {
      await bed.maintainer.api('POST', '/orgs', { username: 'acme' });
      const team = {
        name: 'design',
        permission: 'write',
        includes_all_repositories: true,
        units: ['repo.code', 'repo.issues'],
      };
      await bed.maintainer.api('POST', '/orgs/acme/teams', team);
      const { repo, tracker } = open(await bed.createRepo({ org: 'acme' }));
      const key = String(await repo.createIssue());
      await tracker.ensureComment(key, 'text', 'Bump @acme/ui, `@acme/design` and @acme/design.');
      expect((await tracker.comments(key))[0].body).toContain('Bump @acme/ui, `@acme/design` and @\u200bacme/design.');
    });

    test('a located repository can be cloned and pushed to, and is found healthy', async () => {
      const repo = await bed.createRepo({ private: true });
      expect(await forges().locate(`${repo.url}/`)).toEqual({ forge: kind, name: repo.fullName });
      const { forge } = open(repo);
      const [dir, authorization] = [tempDir(), await forge.remote.authorization?.()];
      await git(dir, ['clone', '-q', forge.remote.url, '.'], authorization);
      writeFileSync(join(dir, 'new.txt'), 'new');
      await git(dir, ['add', '.']);
      await git(dir, ['commit', '-qm', 'Add']);
      await git(dir, ['push', '-q', 'origin', 'HEAD:refs/heads/fix/a#1'], authorization);
      await expect.poll(() => forge.branchExists('fix/a#1')).toBe(true);
      for (const absent of ['fix', 'fix/a', 'MAIN', '..', '.', '', '../issues', '--all', 'main~0']) {
        expect(await forge.branchExists(absent), absent).toBe(false);
      }
      const findings = await forge.diagnose();
      expect(findings[0].status).toBe('ok');
      expect(findings.filter(({ status }) => status === 'problem')).toEqual([]);
    });

    test('a repository that is not there is an error, never an empty answer', async () => {
      const name = hosted ? 'maintainer/absent' : join(tempDir(), 'absent');
      await expect(forges().locate(name)).rejects.toMatchObject(failure('forge_not_found', /absent/));
      const { forge } = open({ fullName: name });
      await expect(forge.branchExists('main')).rejects.toMatchObject(failure('forge_not_found'));
      expect(await forge.diagnose()).toMatchObject([{ status: 'problem' }]);
      if (hosted) await expect(forge.issues.issue('1')).rejects.toMatchObject(failure('forge_not_found'));
    });

    if (!hosted) return;

    describe('issues', () => {
      test('a name in any letter case gives the forge’s spelling', async () => {
        const located = await forges().locate(shared.fullName.toUpperCase());
        expect(located).toEqual({ forge: kind, name: shared.fullName });
      });

      test('a pull request with the label is no labelled issue', async () => {
        const { repo, tracker } = open();
        await (repo.labelPull ?? repo.label)(await repo.createPull((await newBranch()).draft.headBranch), 'pulls-only');
        expect(await tracker.labelledIssues('pulls-only')).toEqual([]);
      });

      trackerContract(() => ({ bed, ...open() }));
    });

    describe('pull requests', () => {
      test('one is opened for a branch, kept up to date, and never reopened', async () => {
        const { repo, pulls } = open();
        const { commit, draft } = await newBranch();
        const [first, rival] = await Promise.all(
          [pulls, open().pulls].map((each) => each.ensure({ ...draft, draft: true })),
        );
        expect(first).toMatchObject({
          ...draft,
          draft: true,
          state: 'open',
          headCommit: commit,
          fork: null,
          number: rival.number,
        });
        const ready = { ...draft, title: 'Better', body: 'More' };
        expect(await pulls.ensure(ready)).toMatchObject({ ...ready, number: first.number });
        expect(await pulls.listOpen()).toContainEqual(expect.objectContaining({ ...ready, number: first.number }));
        await pulls.ensure({ ...ready, draft: true, body: 'x'.repeat(70_000) });
        expect(await pulls.get(first.number)).toMatchObject({
          title: 'Better',
          draft: true,
          body: `${'x'.repeat(65_535)}…`,
        });
        await (repo.closePull ?? repo.close)(first.number);
        expect(await pulls.ensure(draft)).toMatchObject({ number: first.number, state: 'closed' });
        expect(await pulls.get(await repo.createIssue())).toBeNull();
      });

      test('a reviewer who cannot be asked is no error', async () => {
        const { repo, pulls, tracker } = open();
        const { number } = await pulls.ensure((await newBranch()).draft);
        for (const login of [(await tracker.self()).login, 'nobody-at-all', 'maintainer'])
          await pulls.requestReview(number, login);
        const asked = repo.api
          ? (await repo.api('GET', `/pulls/${number}`)).requested_reviewers.map(({ login }) => login)
          : (repo.reviewers?.(number) ?? repo.state.issue(number).pull.reviewers);
        expect(asked).toEqual(['maintainer']);
      });

      test('reviews come with their verdicts and line comments', async () => {
        const { repo, pulls } = open();
        const { commit, draft } = await newBranch();
        const { number } = await pulls.ensure(draft);
        await pulls.requestReview(number, 'maintainer');
        await repo.review(number, {
          event: 'REQUEST_CHANGES',
          body: 'No',
          comments: [{ path: 'a.txt', line: 2, body: 'Spell it' }],
        });
        await repo.review(number, { event: 'APPROVE' }, bed.outsider);
        const reviews = await pulls.reviews(number);
        const line = {
          path: 'a.txt',
          lines: { first: 2, last: 2 },
          side: 'new',
          body: 'Spell it',
          author: { login: 'maintainer' },
        };
        expect(reviews).toMatchObject([
          // On GitLab the summary is an ordinary comment.
          { state: 'changes_requested', body: kind === 'gitlab' ? '' : 'No', commit, comments: [line] },
          { state: 'approved', author: { login: 'outsider' }, comments: [] },
        ]);
        await pulls.react(number, { id: reviews[0].comments[0].id, onLine: true }, 'eyes');
      });

      test('our review is posted once, and no finding is lost', async () => {
        const { pulls, proxy } = inMemory ? open() : await openThroughProxy();
        const { commit, draft } = await newBranch();
        const { number } = await pulls.ensure(draft);
        const comments = [
          { path: 'a.txt', line: 2, body: 'On the line' },
          { path: 'a.txt', line: 900, body: 'Past the end' },
          { path: 'absent.txt', line: 1, body: 'Elsewhere' },
        ];
        const post = () => pulls.ensureReview(number, 'review:1', { commit, body: 'Score 7', comments });
        proxy?.fail(/^POST .*(reviews|discussions)/, 'drop');
        if (proxy) await expect(post()).rejects.toMatchObject(failure('forge_unavailable'));
        else await post();
        const { id } = await post();
        const reviews = await pulls.reviews(number);
        expect(reviews).toMatchObject([{ id, state: 'commented', marker: 'review:1' }]);
        expect(reviews[0].comments[0]).toMatchObject({ lines: { last: 2 }, marker: 'review:1' });
        expect(reviews[0].body).toMatch(/Score 7.*`absent.txt:1`\s+Elsewhere/s);
        const shown = [reviews[0], ...reviews[0].comments].map(({ body }) => body).join();
        expect(comments.map(({ body }) => shown.split(body).length - 1)).toEqual([1, 1, 1]);
      });

      test('checks are the latest status of each name', async () => {
        const { pulls } = open();
        const { commit } = await newBranch();
        expect(await pulls.checks(commit)).toEqual([]);
        await pulls.setCommitStatus(commit, {
          context: 'proof',
          state: 'pending',
          description: `🎉${'x'.repeat(300)}`,
        });
        await pulls.setCommitStatus(commit, {
          context: 'proof',
          state: 'failure',
          description: 'npm test',
          url: `${bed.url}/task`,
        });
        const checks = await pulls.checks(commit);
        expect(checks).toEqual([
          { name: 'proof', state: 'failure', description: 'npm test', url: `${bed.url}/task`, logReference: null },
        ]);
        expect(await pulls.checkLog(checks[0], 100)).toBeNull();
      });

      test('a merge takes the exact head, and waits for required reviews even as an administrator', async () => {
        const { repo, pulls } = open(await bed.createRepo({ botAccess: 'admin' }));
        const { commit, draft } = await newBranch(repo);
        const { number } = await pulls.ensure(draft);
        const rival = await pulls.ensure((await newBranch(repo, { 'a.txt': 'other\n' })).draft);
        if (repo.api) await repo.api('POST', '/branch_protections', { rule_name: 'main', required_approvals: 1 });
        else repo.state.protection.main = { requiredReviews: 1 };
        await expect.poll(() => pulls.mergeability(number)).toBe('clean');
        const merge = (head = commit) => pulls.merge(number, { commit: head, method: 'squash' });
        expect(await merge()).toEqual({ status: 'waiting', reason: expect.stringMatching(/approv/i) });
        await repo.review(number, { event: 'APPROVE' });
        expect(await merge(rival.headCommit)).toEqual({ status: 'head_moved' });
        expect(await repo.readFile('a.txt')).toBeNull();
        for (const _ of [1, 2]) expect(await merge()).toEqual({ status: 'merged' });
        expect(await repo.readFile('a.txt')).toBe('one\n2\nthree\n');
        expect(await pulls.get(number)).toMatchObject({ state: 'merged' });
        await expect.poll(() => pulls.mergeability(rival.number)).toBe('conflicting');
        await (repo.closePull ?? repo.close)(rival.number);
        expect(await pulls.merge(rival.number, { commit: rival.headCommit, method: 'merge' })).toEqual({
          status: 'closed',
        });
      });

      test('a rule that wants signed commits is named, or said to be unreadable', async () => {
        const push = { headBranch: 'pullwright/1', baseBranch: 'main', signed: false, authorEmail: 'bot@example.com' };
        expect(await open().pulls.brokenRules(push)).toEqual([]);
        for (const botAccess of ['admin', 'write']) {
          const { repo, pulls } = open(await bed.createRepo({ botAccess }));
          if (repo.api)
            await repo.api('POST', '/branch_protections', { rule_name: 'main', require_signed_commits: true });
          else repo.state.protection.main = { signed: true };
          const status = botAccess === 'admin' && !bed.env.GH_APP_ID ? 'problem' : 'warning';
          expect(await pulls.brokenRules(push)).toMatchObject([
            { status, remedy: expect.stringContaining('PROPR_SIGNING_KEY') },
          ]);
          expect(await pulls.brokenRules({ ...push, signed: true })).toEqual([]);
        }
      });
    });

    describe.skipIf(inMemory)('a forge that fails', () => {
      test('a write whose answer is lost is not repeated, and the next try finds it', async () => {
        const { repo, tracker, pulls, proxy } = await openThroughProxy();
        const number = await repo.createIssue();
        const { draft } = await newBranch();
        const writes = {
          comments: () => tracker.ensureComment(String(number), 'status', 'Hello'),
          pulls: () => pulls.ensure(draft),
          issues: () =>
            tracker.ensureIssue('plan:1', { title: 'Planned', body: 'Do', labels: ['planned'] }, Date.now()),
        };
        for (const [path, write] of Object.entries(writes)) {
          const pattern = new RegExp(
            `^POST .*/(${path}|${{ comments: 'notes', pulls: 'merge_requests' }[path] ?? path})$`,
          );
          proxy.fail(pattern, 'drop');
          await expect(write()).rejects.toMatchObject(failure('forge_unavailable'));
          await write();
          expect(proxy.seen.filter((line) => pattern.test(line))).toHaveLength(1);
        }
        expect(await repo.comments(number)).toHaveLength(1);
        expect(await tracker.labelledIssues('planned')).toMatchObject([{ title: 'Planned' }]);
      });

      test('a read is tried again after a 502 or an answer that breaks off', async () => {
        const { repo, tracker, proxy } = await openThroughProxy();
        const number = await repo.createIssue();
        await repo.comment(number, 'Still here');
        proxy.fail(/comments|notes/, (response) => response.writeHead(502).end('<html>Bad gateway'));
        proxy.fail(/comments|notes/, (response) =>
          response.writeHead(200, { 'content-type': 'application/json' }).write('[', () => response.destroy()),
        );
        expect(await tracker.comments(String(number))).toMatchObject([{ body: 'Still here' }]);
      });

      test('a rate limit says how long to wait, and nothing is sent until then', async () => {
        const { tracker, proxy } = await openThroughProxy();
        proxy.fail(/issues/, (response) => response.writeHead(429, { 'retry-after': '900' }).end());
        await expect(tracker.issue('1')).rejects.toMatchObject({
          code: 'forge_rate_limited',
          retryAfterMs: expect.closeTo(900_000, -4),
        });
        const sent = proxy.seen.length;
        await expect(tracker.comments('1')).rejects.toMatchObject(failure('forge_rate_limited'));
        expect(proxy.seen).toHaveLength(sent);
      });

      test('wrong credentials name their variable', async () => {
        const name = ['GITEA_TOKEN', 'GITLAB_TOKEN', 'GH_TOKEN', 'GH_APP_ID'].find((each) => each in bed.env);
        const refused = forges({ ...bed.env, [name]: '1234567890' });
        await expect(refused.locate(shared.url)).rejects.toMatchObject(failure('forge_unauthorized', new RegExp(name)));
        expect(await refused.diagnose()).toMatchObject([{ status: 'problem', detail: expect.stringContaining(name) }]);
        expect(await forges().diagnose()).toMatchObject([{ status: 'ok' }]);
      });
    });
  });
}
