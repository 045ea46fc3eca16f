import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchBrowser } from '../support/browser.js';
import { commitFiles, makeRepository } from '../support/git.js';
import { Installation } from '../support/service.js';
import { click, fill, follow, glance, inspect, see, seeState, taskIdOf, throughDialog } from './support.js';

/** With LARGE=1 the log is 100 MB and the diff 5,000 files, and the page's longest pause is printed. */
const [LOG_MB, FILES] = process.env.LARGE ? [100, 5000] : [2, 120];
const MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>';
/** The service resolves no name, so nothing leaves loopback; it hands every name to the stand-in proxy. */
const NO_DNS = `--import=${new URL('no-dns.mjs', import.meta.url)}`;

const installation = new Installation({ NODE_OPTIONS: NO_DNS, AGENT_NETWORK_MODE: 'restricted' });
const proxy = createServer((_, response) => response.end('the package arrived\n'));
proxy.on('connect', (_, socket) => {
  socket.write('HTTP/1.1 200 OK\r\n\r\n');
  proxy.emit('connection', socket);
});
let service, browser, page, repository;
let agents = 0;

beforeAll(async () => {
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  installation.env.HTTP_PROXY = `http://127.0.0.1:${proxy.address().port}`;
  [service, browser] = await Promise.all([installation.serve(), launchBrowser()]);
  const source = makeRepository(undefined, { dir: join(installation.dir, 'shop') });
  repository = (await service.client.addRepository({ source })).repository.id;
  page = await browser.signIn(service);
});
afterEach(() => expect(browser.problems).toEqual([]));
afterAll(() => Promise.all([browser?.close(), installation.dispose(), proxy.close()]));

async function addAgent(command: string) {
  return (await service.client.addAgent({ alias: `script-${++agents}`, type: 'command', command })).alias;
}

async function start(instruction: string, command: string) {
  const { id } = await service.client.submitTask({ repository, instruction, agent: await addAgent(command) });
  await page.goto(`/tasks/${id}`);
  return id;
}

const download = (host: string) => `curl -sf --retry 0 http://${host}/package`;

test('the sample needs no setup', async () => {
  await click(page, 'Try the sample');
  await seeState(page, 'Done');
  await glance(page, 'task-done');
  await follow(page, 'Dashboard');
  await see(page, 'Welcome to Pullwright');
});

test('shows output live, lets a blocked host through, and stops the task', async () => {
  const id = await start(
    'Install a package',
    `echo Starting; until ${download('packages.test')}; do sleep 0.3; done; sleep 600`,
  );
  await page.getByLabel('Log', { exact: true }).getByText('Starting').waitFor();
  await see(page, 'Blocked hosts');
  await inspect(page, 'task-blocked');
  await follow(page, 'Dashboard');
  await page
    .getByRole('region', { name: 'Needs attention', exact: true })
    .getByText('Blocked host', { exact: true })
    .waitFor();
  await inspect(page, 'dashboard');

  await follow(page, 'Install a package');
  await click(page, 'Allow for this run');
  await see(page, 'the package arrived');
  expect((await page.getByLabel('Log', { exact: true }).innerText()).match(/Starting/g)).toHaveLength(1);

  await throughDialog(page, 'Stop', {}, 'Stop task');
  await seeState(page, 'Cancelled');
  expect((await service.client.getTask({ id })).terminalReason).toBe('cancelled_by_user');
});

test('allows a host and retries, then follows up and reverts', async () => {
  const id = await start('Fetch a file', `${download('files.test')} > /tmp/file && cat /tmp/file >> fetched.txt`);
  await seeState(page, 'Failed');
  await glance(page, 'task-failed');
  await click(page, 'Allow and retry');
  await seeState(page, 'Done');
  expect((await service.client.getWorkItem({ id: taskIdOf(page) })).tasks.at(-1).replacesTaskId).toBe(id);

  const agent = await addAgent('echo note > note.txt');
  await click(page, 'Follow up');
  await fill(page, { 'What should change?': 'Add a note' });
  await page.getByLabel('Agent', { exact: true }).selectOption(agent);
  await click(page, 'Start follow-up');
  const reverts = page.getByRole('button', { name: 'Revert', exact: true });
  await expect.poll(() => reverts.count()).toBe(2);
  await follow(page, 'Changes');
  await see(page, '2 files changed');
  await follow(page, 'Conversation');

  await reverts.last().click();
  await click(page, 'Revert change');
  await see(page, 'Reverted');
  await inspect(page, 'work');
  await follow(page, 'Revert');
  await page.waitForURL(/\/tasks\//);
  await follow(page, 'Changes');
  await see(page, '-note');
});

test('starts one task when the answer is lost and the form is sent again', async () => {
  const agent = await addAgent('true');
  await page.goto(`/tasks/new?repository=${repository}`);
  await page.getByLabel('Agent', { exact: true }).selectOption(agent);
  await fill(page, { 'What should the agent do?': 'Only once' });
  await page.route('/api/task-submissions', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await click(page, 'Start task');
  await see(page, 'does not answer');
  await page.getByRole('button', { name: 'Start task' }).dblclick();
  await seeState(page, 'No changes');
  expect((await service.client.listTasks({ search: 'Only once' })).tasks).toHaveLength(1);
});

test('shows markup in a title, output, summary, file name and diff as text', async () => {
  const summary = `${MARKUP} **bold** [link](javascript:alert(1)) ![image](http://127.0.0.1:1/x.png)`;
  await start(`${MARKUP}\nAnd <b>more</b>`, `cat > '<b>.txt' <<'END'\n${summary}\nEND\ncat '<b>.txt'`);
  await seeState(page, 'Done');
  expect(await page.locator('h1').textContent()).toBe(MARKUP);
  expect(await page.locator('.markdown strong').textContent()).toBe('bold');
  expect(await page.locator('.markdown').textContent()).toContain(MARKUP);
  await page.locator('.log').getByText(summary).waitFor();
  await page.getByLabel('Text from Owner').getByText('And <b>more</b>').waitFor();
  const injected = page.locator('main :is(img, script, b, [href^="javascript"])');
  expect(await injected.count()).toBe(0);
  await follow(page, 'Changes');
  await see(page, `+${summary}`);
  await see(page, '<b>.txt');
  expect(await injected.count()).toBe(0);
});

test('holds one page of a long log and of a large diff', { timeout: 900_000 }, async () => {
  const lines = LOG_MB * 10_000;
  const parts = Array.from({ length: FILES - 1 }, (_, index) => [`part-${index}.txt`, `${index}\n`]);
  commitFiles(join(installation.dir, 'shop'), Object.fromEntries(parts));
  await service.client.updateSetting({ key: 'task_log_limit_mb', value: 200 });
  await page.addInitScript(`window.longestPause = 0; new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries()) longestPause = Math.max(longestPause, duration);
  }).observe({ type: 'longtask' })`);
  const pauses = {};
  const measure = async (name: string) => {
    pauses[name] = await page.evaluate('[longestPause, longestPause = 0][0]');
  };
  const flood = `seq -f 'line %.0f ${'of the log '.repeat(8)}' ${lines}`;
  const gate = `until ${download('gate.test')} > /dev/null; do sleep 0.2; done`;
  const id = await start('Flood', `${gate}; ${flood}; seq 5000 > long.txt; rm part-*`);
  await click(page, 'Allow for this run');
  await expect
    .poll(async () => (await service.client.getTask({ id })).state, { timeout: 800_000, interval: 300 })
    .toBe('completed');
  const log = page.locator('.log');
  await log.getByText(`line ${lines} of`).waitFor();
  expect((await log.textContent()).length).toBeLessThan(1_500_000);
  await measure('following the log');

  await page.reload();
  await log.getByText(`line ${lines} of`).waitFor();
  await measure('opening the log');
  const numbers = async () => (await log.textContent()).match(/(?<=line )\d+/g).map(Number);
  const first = (await numbers())[0];
  await click(page, 'Earlier');
  await expect.poll(async () => (await numbers()).at(-1)).toBe(first - 1);
  await click(page, 'Start');
  await log.getByText('line 1 of').waitFor();
  const last = (await numbers()).at(-1);
  await click(page, 'Later');
  await expect.poll(async () => (await numbers())[0]).toBe(last + 1);
  await measure('paging the log');

  await follow(page, 'Changes');
  await see(page, `${FILES.toLocaleString('en-US')} files changed`);
  expect(await page.locator('details').count()).toBe(100);
  await measure('opening the diff');
  await page.getByText('long.txt').click();
  await click(page, 'Show more');
  await page.locator('.diff-line').nth(3000).waitFor({ state: 'attached' });
  await click(page, 'Next');
  await see(page, '101–');
  await measure('a long file');
  if (process.env.LARGE) console.log('Longest pause in ms:', pauses);
});

test('filters tasks, reads the inbox, and works by keyboard in the dark', async () => {
  await page.goto('/tasks?search=only');
  await see(page, 'Only once');
  await follow(page, 'Tasks');
  await see(page, 'Flood');
  await inspect(page, 'tasks');
  await page.getByLabel('Search').pressSequentially('fetch');
  await page.getByLabel('State').selectOption('done');
  await expect
    .poll(() => page.locator('tbody tr').allInnerTexts())
    .toEqual([expect.stringMatching(/Fetch a file.*4 tasks.*Done/s)]);

  await page.reload();
  await page.locator('tbody tr').waitFor();
  expect(await page.getByLabel('Search').inputValue()).toBe('fetch');
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await page.keyboard.press('Tab');
  expect(await page.evaluate('document.activeElement.name')).toBe('search');

  await page.getByRole('button', { name: /^Theme/ }).dblclick();
  await follow(page, /^Inbox/);
  await inspect(page, 'inbox');
  await click(page, 'Mark all as read');
  await page.getByRole('link', { name: 'Inbox', exact: true }).waitFor();
  await follow(page, 'Dashboard');
  await inspect(page, 'dashboard-chosen-dark');
  await page.getByRole('button', { name: /^Theme/ }).click();
});

test('changes settings, a repository and tokens', async () => {
  const setting = async (key: string) =>
    (await service.client.listSettings({})).settings.find((each) => each.key === key).value;
  await follow(page, 'Settings');
  await fill(page, { 'Model prices (JSON)': '{not json' });
  await click(page, 'Save');
  await page.getByRole('alert').getByText('“Model prices (JSON)” cannot be').waitFor();
  await glance(page, 'settings-spending');
  await follow(page, 'Sandbox & Network');
  await fill(page, { 'Silence limit (minutes)': '2.5' });
  await page.keyboard.press('Enter');
  await expect.poll(() => setting('agent_stall_timeout_ms')).toBe(150_000);
  await inspect(page, 'settings-sandbox');
  await click(page, 'Reset: Silence limit (minutes)');
  await expect.poll(() => page.getByLabel('Silence limit (minutes)', { exact: true }).inputValue()).toBe('10');

  await follow(page, 'Repositories');
  await inspect(page, 'repositories');
  await follow(page, /^\/.*shop$/);
  await throughDialog(page, 'Add secret', { Name: 'NPM_TOKEN', Value: 'a-dummy-value' }, 'Save secret');
  await fill(page, { 'Allowed hosts': ' a.test\r\n\r\nb.test, c.test\n' });
  await click(page, 'Save');
  await expect
    .poll(async () => (await service.client.getRepository({ repository })).allowedHosts)
    .toEqual(['a.test', 'b.test', 'c.test']);
  await see(page, 'NPM_TOKEN');
  await inspect(page, 'repository');
  await follow(page, 'Agents');
  await inspect(page, 'agents');

  await page.goto('/account');
  await click(page, 'New token');
  await fill(page, { Name: 'Laptop' });
  await click(page, 'Create token');
  const headers = { Authorization: `Bearer ${await page.locator('dialog code').textContent()}` };
  expect((await service.api('GET', '/api/tasks', undefined, headers)).status).toBe(200);
  await page.keyboard.press('Escape');
  await inspect(page, 'account');
});

test('hands GitHub the manifest of an App', async () => {
  await page.route('https://github.com/**', (route) => route.fulfill({ body: 'GitHub' }));
  await page.goto('/setup');
  await click(page, 'Create a GitHub App');
  await fill(page, { Organization: 'acme' });
  const [request] = await Promise.all([page.waitForRequest(/github\.com/), click(page, 'Continue to GitHub')]);
  await page.waitForURL(/github\.com/);
  expect(request.url()).toMatch(/^https:\/\/github\.com\/organizations\/acme\/settings\/apps\/new\?state=/);
  expect(JSON.parse(request.postDataJSON().manifest).redirect_url).toBe(`${service.url}/api/config/github-app/created`);
});

test('says when the service is away, and is live again once it is back', async () => {
  await page.goto('/tasks');
  await see(page, 'Flood');
  await service.stop();
  await see(page, 'Reconnecting');
  service = await installation.serve({ port: service.port });
  await service.client.submitTask({ repository, instruction: 'After the restart', agent: await addAgent('true') });
  await see(page, 'After the restart');
  await expect.poll(() => page.getByText('Reconnecting').count()).toBe(0);
});
