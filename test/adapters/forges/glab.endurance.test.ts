import { homedir } from 'node:os';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { startFakeGitLab } from '../../support/fake-gitlab.js';
import { tempDir } from '../../support/temp.js';
import { forgesWith } from './support.js';

/** With the places where `scripts/setup.mjs --tests` installs it. */
const installed = ['/var/cache', `${homedir()}/.cache`].map((root) => `${root}/pullwright-test/glab/bin`);
const PATH = [process.env.PATH, ...installed].join(':');
const { failed: glabMissing } = await execa('sh', ['-c', 'command -v glab'], { env: { PATH }, reject: false });

test.skipIf(glabMissing)("GitLab's own client reads from the stand-in what we wrote to it", async () => {
  const gitlab = await startFakeGitLab();
  onTestFinished(() => gitlab.stop());
  const repo = await gitlab.createRepo({ private: true });
  const { issues, pullRequests } = forgesWith(gitlab.env).open({ forge: 'gitlab', name: repo.fullName });
  await issues.ensureIssue('plan', { title: 'Greet', body: 'Say hello', labels: ['AI'] }, Date.now());
  await issues.ensureComment('1', 'status', 'Started');
  const commit = await repo.commit({ 'hi.txt': 'Hello\n' }, { newBranch: 'work' });
  await pullRequests.ensure({ headBranch: 'work', baseBranch: 'main', title: 'Greeting', body: 'Why', draft: true });
  const comments = [{ path: 'hi.txt', line: 1, body: 'Warmer' }];
  await pullRequests.ensureReview(1, 'review', { commit, body: 'Score 7', comments });

  const home = tempDir();
  const env = {
    PATH,
    HOME: home,
    GITLAB_HOST: gitlab.url,
    GITLAB_TOKEN: gitlab.bot.token,
    // It otherwise calls gitlab.com.
    GLAB_CHECK_UPDATE: 'false',
    GLAB_SEND_TELEMETRY: 'false',
  };
  const run = async (...args: string[]) => (await execa('glab', args, { cwd: home, env, extendEnv: false })).stdout;
  await run('config', 'set', 'api_protocol', 'http', '--host', new URL(gitlab.url).host);
  const glab = (line: string) => run(...line.split(' '), '--repo', repo.url);

  expect(await glab('issue list --label AI')).toMatch(/#1\s+Greet/);
  expect(await glab('issue view 1 --comments')).toMatch(/Say hello.*Started/s);
  expect(await glab('label list')).toContain('AI');
  expect(await glab('mr list')).toMatch(/!1\s.*Draft: Greeting/);
  expect(await glab('mr view 1 --comments')).toMatch(/Why.*Warmer/s);
  expect(await glab('mr diff 1')).toContain('+Hello');
  expect(JSON.parse(await glab('mr view 1 --output json'))).toMatchObject({ sha: commit, draft: true });
});
