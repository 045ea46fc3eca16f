import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { AGENTS } from '../app/overview/morning.js';
import { launchBrowser } from '../support/browser.js';
import { giteaMissing, startGitea } from '../support/gitea.js';
import { Installation } from '../support/service.js';
import { click, fill, follow, inspect, see, seeState, throughDialog } from './support.js';

const DOT = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkqP9fDwADhAH/lDiZ6wAAAABJRU5ErkJggg==';
const FILES = {
  'storage.ts': '// Where uploads go.\nexport const useS3Bucket = true;\n',
  '.propr/workflow.yml': `validation: ["echo ${DOT} | base64 -d > $PROPR_ARTIFACTS_DIR/cart.png; test ! -e broken"]\nlimits: {max_repair_rounds: 0}\n`,
};
const NIGHT = [
  ['Round refunds to the cent', 'done'],
  ['Export orders as CSV', 'done'],
  ['Move uploads to object storage', 'checks-failed'],
  ['Translate the checkout page', 'incomplete'],
  ['Upgrade the payment library', 'builder'],
  ['Show prices in the local currency', 'asker'],
];
const ASKER = `if grep -q Euros; then echo euros > prices; echo 'Prices are now in euros.'; else echo 'Which currency should be the default? <status>blocked</status>'; fi`;

describe.skipIf(giteaMissing)('in the morning', () => {
  const installation = new Installation({ POLLING_INTERVAL_MS: '1000' });
  let service, gitea, repo, browser, page, client, repository;

  beforeAll(async () => {
    gitea = await startGitea();
    Object.assign(installation.env, gitea.env);
    [service, browser] = await Promise.all([installation.serve(), launchBrowser()]);
    client = service.client;
    repo = await gitea.createRepo({ name: 'shop', files: FILES });
    for (const [name, command] of Object.entries({ ...AGENTS, asker: ASKER, builder: AGENTS.failed }))
      await client.addAgent({ alias: name.replace('_', '-'), type: 'command', command });
    repository = (await client.addRepository({ source: repo.url })).repository.id;
    for (const [title, agent] of NIGHT)
      await repo.createIssue({ title, body: `${title}, please.`, labels: [`llm-${agent}`, 'AI'] });
    await vi.waitUntil(
      async () => (await client.listTasks({ state: ['completed', 'failed'] })).tasks.length === NIGHT.length,
      { timeout: 120_000, interval: 300 },
    );
    page = await browser.signIn(service);
  });
  afterEach(() => expect(browser.problems).toEqual([]));
  afterAll(() => Promise.all([browser?.close(), installation.dispose(), gitea?.stop()]));

  const listed = () => page.getByRole('region', { name: 'Needs attention', exact: true }).getByRole('listitem').count();

  test('what needs attention is settled by a reply, a retry, a dismissal and the forge', async () => {
    const pullOf = async (search: string) => (await client.listTasks({ search })).tasks[0].pullRequest.number;
    const merge = async (number) =>
      gitea.maintainer.api('POST', `/repos/${repo.fullName}/pulls/${number}/merge`, { Do: 'merge' });
    await vi.waitFor(async () => merge(await pullOf('refunds')), { timeout: 60_000, interval: 300 });
    await expect.poll(listed).toBe(4);
    await inspect(page, 'morning');
    expect((await service.cli(['status'])).stdout).toContain(
      'Needs attention: 4 (needs input: 1, checks failed: 1, incomplete: 1, failed: 1)',
    );

    await repo.close(await pullOf('Translate'));
    await click(page, 'Dismiss: Move uploads to object storage');
    await expect.poll(listed).toBe(2);
    await click(page, 'Retry');
    await page.getByLabel('Agent', { exact: true }).selectOption('done');
    await inspect(page, 'retry');
    await click(page, 'Start retry');
    await seeState(page, 'Done');

    await follow(page, /^Inbox/);
    await expect.poll(listed).toBe(1);
    await inspect(page, 'inbox-full');
    await follow(page, /^Reply:/);
    await fill(page, { 'Your answer': 'Euros' });
    await page.reload();
    await expect.poll(() => page.getByLabel('Your answer').inputValue()).toBe('Euros');
    await inspect(page, 'work-question');
    await click(page, 'Send');
    await seeState(page, 'Done');
    await see(page, 'Prices are now in euros.');
    await inspect(page, 'work-answered');
    await follow(page, 'Proof');
    await see(page, "Before: made by the base's code");
    await expect
      .poll(() => page.locator('.artifact img').evaluateAll((all) => all.map((image) => image.naturalWidth)))
      .toEqual([1, 1]);
    await inspect(page, 'work-proof');

    await follow(page, 'Figures');
    await see(page, '1 of 3 merged');
    await inspect(page, 'figures');
    await follow(page, 'Tasks');
    await see(page, 'Export orders');
    await inspect(page, 'tasks-full');
    expect((await service.cli(['figures'])).stdout).toMatch(/All\s+6\s+1\s+0\s+1/);
    const [{ id }] = await service.json(['work', 'list', '--state', 'merged']);
    expect((await service.cli(['work', 'get', id])).stdout).toMatch(/pulls\/\d+ \(merged\)/);
  });

  test('a stale edit is refused with its text kept, and errors go by label and unit', async () => {
    await page.goto(`/repositories/${repository}`);
    await throughDialog(page, 'Add note', { Note: 'Prices are integers.' }, 'Save note');
    await click(page, 'Edit note 1');
    await fill(page, { Note: 'Mine' });
    await client.updateNote({ repository, id: 1, text: 'Theirs' });
    await click(page, 'Save note');
    await see(page, 'was changed while you had it open');
    await inspect(page, 'stale');
    await page.getByText('Theirs').first().waitFor({ state: 'attached' });
    await click(page, 'Save mine over it');
    await expect.poll(async () => (await client.listNotes({ repository })).notes[0].text).toBe('Mine');

    await click(page, 'Add forward');
    await fill(page, { Name: '1 db', 'Port in the sandbox': '3128', 'Target host': 'db', 'Target port': '1' });
    await click(page, 'Save forward');
    await see(page, '“Name” is not valid (start it with a letter');
    await fill(page, { Name: 'db' });
    await click(page, 'Save forward');
    await see(page, "“Port in the sandbox” is that of the sandbox's proxy");

    await page.goto('/settings/sandbox');
    await fill(page, { 'Silence limit (minutes)': '99999' });
    await page.keyboard.press('Enter');
    await see(page, '“Silence limit (minutes)” cannot be 99999; set it to a number from 0 to 35791.39.');

    await follow(page, 'New task');
    await fill(page, { 'What should the agent do?': 'A long thought' });
    await page.getByLabel('Agent', { exact: true }).selectOption('asker');
    await page.goBack();
    await follow(page, 'New task');
    await expect.poll(() => page.getByLabel('Agent', { exact: true }).inputValue()).toBe('asker');
    expect(await page.getByLabel('What should the agent do?').inputValue()).toBe('A long thought');

    const { url } = await client.createInvitation({ name: 'Olive' });
    await page.goto(url);
    await see(page, 'signs you in as Olive');
    await see(page, 'You are signed in as Owner');
    await inspect(page, 'sign-in-link');
  });

  test('an import lets one choose its columns, and a search shows linked lines', async () => {
    await page.goto('/import');
    await fill(page, { Tasks: 'Nr\tMitä\tStatus\n1\tCrash\tOpen\n2\tOld\tDone\n3\tExport\tOpen' });
    await click(page, 'Preview');
    await page.getByLabel('Titles from').selectOption('Mitä');
    await page.getByLabel('Export', { exact: true }).uncheck();
    await page.reload();
    const ticks = () => page.getByRole('checkbox').evaluateAll((all) => all.map(({ checked }) => checked));
    await expect.poll(ticks).toEqual([true, false, false]);
    await inspect(page, 'import-columns');

    await follow(page, 'Code search');
    await fill(page, { 'Words, names or a whole request': 'S3' });
    await click(page, 'Search');
    await see(page, 'export const useS3Bucket');
    await inspect(page, 'search-lines');
    await follow(page, 'storage.ts, line 2');
    await see(page, 'Where uploads go');
    await inspect(page, 'search-file');
  });
});
