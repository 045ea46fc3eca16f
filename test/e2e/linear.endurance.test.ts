import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { startFakeGitHub } from '../support/fake-github.js';
import { people, startLinear } from '../support/linear.js';
import { Installation } from '../support/service.js';
import { click, fill, inspect, see } from '../web/support.js';

/** Runs the last line of its prompt that starts with RUN. */
const AGENT = `eval "$(sed -n 's/^RUN //p' | tail -n 1)"`;
const ASKS = "RUN echo half > half; echo 'Which currency? <status>blocked</status>'";
const SECRET = 'a-dummy-signing-secret';

let linear, github, installation, service, repo, team;
beforeAll(async () => {
  [linear, github] = await Promise.all([startLinear(), startFakeGitHub()]);
  installation = new Installation({ ...github.env, ...linear.env, POLLING_INTERVAL_MS: '500' });
  [service, repo] = await Promise.all([installation.serve(), github.createRepo({})]);
  team = linear.team();
  const models = { supportedModels: ['small', 'large'], defaultModel: 'small' };
  await service.client.addAgent({ alias: 'coder', type: 'command', command: AGENT, ...models });
  await service.client.addRepository({ source: repo.url });
});
afterAll(async () => {
  await installation?.dispose();
  await Promise.all([linear?.stop(), github?.stop()]);
});

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });
const tasksOf = async (key: string) =>
  (await service.client.listTasks({})).tasks.filter(({ issueKey }) => issueKey === key);
const says = (key: string, text: RegExp) =>
  soon(async () => expect((await team.comments(key)).join('\n')).toMatch(text));

test('by polling: from a label to a question, a reply, a pull request and a withdrawal', async () => {
  const old = await team.createIssue({ title: 'Labelled before', body: 'RUN touch old', labels: ['AI'] });
  const map = ['repo', 'tracker', repo.url, '--linear', 'eng'];
  expect((await service.cli(map)).stderr).toContain('Say whose label counts');
  const { stdout } = await service.cli([...map, '--allow', people.maintainer.email]);
  expect(stdout).toMatch(new RegExp(`issues from ENG.*already labelled.*${old} +Labelled before`, 's'));

  const refused = await team.createIssue({ body: 'RUN touch wrong', labels: ['AI'], as: people.outsider });
  const key = await team.createIssue({ title: 'Add prices', body: ASKS, labels: ['llm-coder-large', 'AI'] });
  await says(key, /Which currency/);
  await team.comment(key, 'Dollars\nRUN touch wrong', people.outsider);
  const reply = await team.comment(key, 'Euros.\nRUN echo euros > rest');
  await says(key, /\*\*Done\.\*\*/);

  const [done, asked, ...more] = await tasksOf(key);
  expect([done, asked, more]).toMatchObject([{ outcome: 'done', model: 'large' }, { outcome: 'needs_input' }, []]);
  expect(await Promise.all(['half', 'rest'].map((name) => repo.readFile(name, done.branch)))).toEqual([
    'half\n',
    'euros\n',
  ]);
  expect(linear.reactions).toEqual([{ commentId: reply.id, emoji: 'eyes' }]);
  await soon(async () => expect(await team.labels(key)).toEqual(['AI', 'AI-done', 'llm-coder-large']));
  const { number, url } = done.pullRequest;
  expect((await repo.pulls())[0].body).toContain(`Closes ${key} ([open the issue](<${await team.url(key)}>))`);
  expect((await team.comments(key)).join()).toContain(url);
  expect(linear.attachments).toEqual([{ issueId: key, url, title: `Pull request #${number}` }]);

  const fresh = await team.createIssue({ body: 'RUN touch wrong', fresh: true });
  await team.label(fresh, 'AI', people.outsider);
  await says(fresh, /Not started.*first three minutes/s);
  expect(await tasksOf(fresh)).toEqual([]);

  const second = await team.createIssue({ body: 'RUN sleep 600', labels: ['AI'] });
  await soon(async () => expect(await tasksOf(second)).toMatchObject([{ state: 'running' }]));
  expect((await service.cli(['repo', 'tracker', repo.url, '--forge'])).stderr).toContain(`working on issue ${second}`);
  await team.unlabel(second, 'AI');
  await says(second, /Cancelled.*apply `AI` again/s);
  expect([await tasksOf(old), await tasksOf(refused)]).toEqual([[], []]);
});

test('by webhook alone: a project is mapped in the web UI, and closing an issue withdraws it', async () => {
  await service.stop();
  service = await installation.serve({ env: { POLLING_INTERVAL_MS: '3600000', LINEAR_WEBHOOK_SECRET: SECRET } });
  await linear.addWebhook({ url: `${service.url}/webhook`, secret: SECRET });
  const browser = await launchBrowser();
  try {
    const page = await browser.signIn(service);
    await page.goto(`/repositories/${(await service.client.getRepository({ repository: repo.url })).id}`);
    await fill(page, { 'Team or project': 'ENG/Chekout', 'Whose label counts': 'members' });
    await click(page, 'Use Linear');
    await see(page, 'no project called "Chekout"');
    await fill(page, { 'Team or project': 'eng/checkout' });
    await click(page, 'Use Linear');
    await see(page, 'Issues come from ENG/Checkout');
    await inspect(page, 'repository-linear');
  } finally {
    await browser.close();
  }

  const key = await team.createIssue({ body: ASKS, labels: ['AI'], projectId: 'id-Checkout', fresh: true });
  await says(key, /Which currency/);
  await team.comment(key, 'Euros.\nRUN sleep 600', people.outsider);
  await soon(async () => expect((await tasksOf(key))[0].state).toBe('running'));
  await team.close(key);
  await says(key, /Cancelled.*reopen the issue/s);

  const forged = await fetch(`${service.url}/webhook`, {
    method: 'POST',
    headers: { 'linear-signature': 'a' },
    body: '{}',
  });
  expect(forged.status).toBe(401);
});
