import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Environment } from '../../src/config/index.js';
import { diagnoseBranchRules } from '../../src/jobs/index.js';
import { type Gitea, giteaMissing, startGitea } from '../support/gitea.js';
import { eventsOf } from '../support/instance.js';
import { tempDir } from '../support/temp.js';
import { REVIEWER, rules, watching } from './support.js';

const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg==',
  'base64',
);

describe.skipIf(giteaMissing)('on Gitea', () => {
  let gitea: Gitea;
  beforeAll(async () => {
    gitea = await startGitea();
  });
  afterAll(() => gitea?.stop());

  /** Gitea trusts a key only once its owner has signed a challenge with it, and only its pages offer that. */
  async function giveTheBotAKey() {
    const key = join(tempDir(), 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    const added = { title: 'signing', key: readFileSync(`${key}.pub`, 'utf8') };
    const { fingerprint } = await gitea.admin.api('POST', '/admin/users/bot/keys', added);
    const cookies = new Map();
    async function page(path: string, form?: object) {
      const response = await fetch(gitea.url + path, {
        redirect: 'manual',
        headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
        ...(form && { method: 'POST', body: new URLSearchParams({ ...form, _csrf: cookies.get('_csrf') }) }),
      });
      for (const line of response.headers.getSetCookie()) cookies.set(...(line.split(/[=;]/) as [string, string]));
      return response.text();
    }
    await page('/user/login', { user_name: 'bot', password: gitea.bot.password });
    const settings = await page(`/user/settings/keys?verify_ssh=${encodeURIComponent(fingerprint)}`);
    const [, challenge] = /value="([0-9a-f]{64})"/.exec(settings);
    const sign = ['-q', '-Y', 'sign', '-n', 'gitea', '-f', key];
    const signature = execFileSync('ssh-keygen', sign, { input: challenge, encoding: 'utf8' });
    await page('/user/settings/keys', {
      type: 'verify_ssh',
      title: 'none',
      content: added.key,
      fingerprint,
      signature,
    });
    return { PROPR_SIGNING_KEY: key, PROPR_GIT_EMAIL: 'bot@example.com' };
  }

  async function attach(repo, path: string, name: string, content: Buffer) {
    const body = new FormData();
    body.set('attachment', new Blob([content]), name);
    const headers = { authorization: `token ${gitea.maintainer.token}` };
    const url = `${gitea.url}/api/v1/repos/${repo.fullName}/issues/${path}/assets`;
    return (await (await fetch(url, { method: 'POST', body, headers })).json()).uuid;
  }

  test('a pull request in the style of the house is signed, waits for its checks and review, and merges', async () => {
    const repo = await gitea.createRepo({ files: {}, botAccess: 'admin', private: true });
    const template = '\ufeff<!-- Say why. -->\r\n## Why\r\n\r\n- [ ] Tested\r\n';
    const files = {
      ...rules('validation: [ls hello]\nauto_merge: {enabled: true}'),
      '.gitea/PULL_REQUEST_TEMPLATE.md': template,
    };
    await repo.commit(files, { message: 'chore(ci): add the rules' });
    await repo.api('POST', '/branch_protections', { rule_name: 'main', required_approvals: 1 });
    await repo.api('POST', '/branch_protections', {
      rule_name: '*/*',
      enable_push: true,
      require_signed_commits: true,
    });
    const agent = String.raw`cat > hello; cp /opt/propr/attachments/* .
      printf '<!-- Say why. -->\n## Why\nPeople asked.\n- [x] Tested\n\n<commit-message>\nfeat(ui): greet\n\nPoliteness.\n'
      printf '</commit-message>\n<pr-title>feat(ui): greet visitors</pr-title>'`;
    const pw = await watching(gitea, repo, { coder: agent }, await giveTheBotAKey());

    const [repository] = await pw.repos.list();
    expect(await diagnoseBranchRules(pw, repository)).toEqual([]);
    const unsigned = new Environment({});
    expect(await diagnoseBranchRules({ ...pw, environment: unsigned }, repository)).toMatchObject([
      {
        status: 'problem',
        subject: expect.stringContaining(`${repo.fullName}, branch 1/`),
        detail: 'Commits must be signed.',
      },
      { status: 'problem', subject: expect.stringContaining('branch pullwright/') },
    ]);

    const number = await repo.createIssue();
    const onIssue = await attach(repo, `${number}`, 'screen.png', PNG);
    await attach(repo, `${number}`, 'notes.txt', Buffer.from('Not an image'));
    const inComment = await attach(repo, `comments/${(await repo.comment(number, 'See this')).id}`, 'b.png', PNG);
    await repo.label(number, 'AI');
    const [task] = await pw.ended(1);
    expect(task.error).toBeNull();
    await pw.outbox.flush();

    const prompt = await repo.readFile('hello', task.branch);
    expect(prompt).toMatch(/\n<!-- Say why\. -->\n## Why\n.*- chore\(ci\): add the rules/s);
    for (const name of [`1-${onIssue}.png`, `2-${inComment}.png`]) {
      expect(prompt).toContain(`/opt/propr/attachments/${name}`);
      expect(await repo.readFile(name, task.branch)).toBe(PNG.toString());
    }
    expect(eventsOf(await pw.tasks.detail(task.id), 'attachment.skipped')).toHaveLength(1);
    const [pull] = await repo.pulls();
    expect(pull).toMatchObject({ title: 'feat(ui): greet visitors', requested_reviewers: [{ login: 'maintainer' }] });
    expect(pull.body).toContain('summary\n\n> ## Why\n> People asked.\n> - [x] Tested\n\n<!-- pullwright-proof');
    expect((await repo.api('GET', `/git/commits/${task.commit}`)).commit).toMatchObject({
      message: 'feat(ui): greet\n\nPoliteness.\n\nRefs #1\n',
      verification: { verified: true },
    });
    expect(await repo.api('GET', `/commits/${task.commit}/statuses`)).toMatchObject([
      { description: 'Passed: ls hello (exit 0: hello)' },
    ]);

    const stepUntil = (text: RegExp) =>
      pw.eventually(async () => {
        await pw.step();
        expect(await pw.said(pull.number)).toMatch(text);
      });
    await repo.api('POST', `/statuses/${task.commit}`, { context: 'ci', state: 'pending' });
    await stepUntil(/waiting.*still running/);
    await repo.api('POST', `/statuses/${task.commit}`, { context: 'ci', state: 'success' });
    await stepUntil(/waiting.*approvals/);
    await repo.review(pull.number, { event: 'APPROVE' });
    await stepUntil(/Merged automatically/);
    expect(await repo.readFile('hello')).toBe(prompt);
    expect(await repo.comments(pull.number)).toHaveLength(1);
  });

  test('a race opens one pull request: the best by proof, then by review', async () => {
    const repo = await gitea.createRepo({ files: rules('validation: [test ! -f broken]') });
    const pw = await watching(gitea, repo, {
      judge: REVIEWER,
      fair: 'echo quality 6 > work',
      good: 'echo quality 9 > work; echo "<pr-title>The good one</pr-title>"',
      red: 'echo quality 10 > broken',
    });
    const number = await repo.createIssue({ labels: ['race', 'llm-fair', 'llm-good', 'llm-red', 'AI'] });
    const entrants = await pw.ended(3);
    await pw.step();
    expect([await repo.pulls(), await pw.stateLabels(number)]).toEqual([[], ['AI-processing']]);
    await pw.ended(5);
    await pw.step();

    const { fair, good, red } = Object.fromEntries(entrants.map((task) => [task.agent, task]));
    const pulls = await repo.pulls();
    expect(pulls).toMatchObject([
      { title: 'The good one', head: { ref: good.branch }, requested_reviewers: [{ login: 'maintainer' }] },
    ]);
    expect(pulls[0].body).toContain(
      [
        `1. \`good\` (**this one**): checks passed, review 9/10, cost unknown, branch \`${good.branch}\``,
        `2. \`fair\`: checks passed, review 6/10, cost unknown, branch \`${fair.branch}\``,
        `3. \`red\`: checks failed, cost unknown, branch \`${red.branch}\``,
      ].join('\n'),
    );
    expect(await repo.api('GET', `/commits/${good.commit}/statuses`)).toMatchObject([{ status: 'success' }]);
    expect((await pw.tasks.get(good.id)).pullRequest.number).toBe(pulls[0].number);
    expect(await pw.stateLabels(number)).toEqual(['AI-done']);
    expect((await pw.said(number)).match(/Another attempt won the race: \[pull request #2/g)).toHaveLength(2);
  });
});
