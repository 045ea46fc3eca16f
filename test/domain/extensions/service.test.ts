import { randomBytes } from 'node:crypto';
import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CSRF_HEADER, createClient, selectionOf } from '../../../src/contract/index.js';
import { extensionOperations } from '../../../src/contract/operations/extensions.js';
import { accessibilityViolations, launchBrowser, screenshot } from '../../support/browser.js';
import { git, makeRepository } from '../../support/git.js';
import { eventsOf } from '../../support/instance.js';
import { type ModelServer, startModelServer } from '../../support/model-server.js';
import { CLI_PATH, Installation, type TestService } from '../../support/service.js';
import { notesEntry, pack, SKILL_MD, wiki } from './bench.js';
import { TOKEN } from './mcp-server.js';

const installation = new Installation();
const repository = join(installation.dir, 'shop');
let model: ModelServer;
let service: TestService;

function file(name: string, content: string | Buffer) {
  writeFileSync(join(installation.home, name), content, { mode: 0o644 });
  return join(installation.home, name);
}

beforeAll(async () => {
  model = await startModelServer([{ run: 'cat /opt/propr/extensions/*/SKILL.md > said.txt' }]);
  makeRepository({ 'skills/review/SKILL.md': SKILL_MD.replace('Review', 'Committed') }, { dir: repository });
  const env = {
    ...model.env,
    PROPR_EXTENSION_CATALOG_FILE: file('catalog.json', JSON.stringify([{ ...notesEntry, capability: 'write' }])),
    OPERATOR_NOTES_KEY: 'stdio-sentinel-55d0a1',
    PROPR_AGENT_MCP_URL: 'set for ProPR, and harmless',
    PROPR_INTERNAL_API_URL: 'set for ProPR, and harmless',
  };
  service = await installation.serve({ env });
  await service.client.addRepository({ source: repository });
  await service.client.addAgent({ alias: 'claude', type: 'claude', default: true });
  await service.client.addAgent({ alias: 'script', type: 'command', command: 'true' });
});

afterAll(async () => {
  await installation.dispose();
  await model.close();
});

test('the CLI imports a skill, keeps a profile and runs a task with it', async () => {
  const large = pack({ 'SKILL.md': `\ufeff${SKILL_MD.replaceAll('\n', '\r\n')}`, asset: randomBytes(4_000_000) });
  const { id, digest } = await service.json(['skill', 'import', file('review.tar.gz', large)]);
  expect(await service.json(['skill', 'list'])).toMatchObject([
    { id, name: 'Review', source: { fileName: 'review.tar.gz' } },
  ]);
  const branch = service.client.importSkillFromRepository({ repository, commit: 'main' });
  await expect(branch).rejects.toThrow('a branch or tag could move');

  const command = service.client.createExtensionProfile({ name: 'Own', servers: [wiki({ command: 'sh' })] });
  await expect(command).rejects.toThrow('"servers.0.command" is unknown; leave it out');

  const definition = {
    name: 'Docs',
    skills: [{ id, digest }],
    servers: [wiki({ capability: 'write', bearerToken: undefined })],
  };
  await service.json(['extension', 'add', file('docs.json', JSON.stringify(definition))]);
  const saved = await service.cli(['extension', 'token', 'docs', 'wiki'], { input: `${TOKEN}\r\n` });
  expect(saved.stdout).toMatch(/Revision +2, enabled.*token set/s);

  const task = await service.json(['task', 'create', repository, 'Say it', '--profile', 'docs', '--wait']);
  expect(git(repository, 'show', `${task.commit}:said.txt`)).toContain('PINEAPPLE');
  expect(eventsOf(task, 'extensions.selected')).toMatchObject([{ revision: 2, allowWrite: false }]);
  expect(eventsOf(task, 'network.extensions')).toMatchObject([{ servers: [], requests: 0 }]);
  const audit = await service.client.listAuditEvents({});
  expect(saved.stdout + service.stderr + JSON.stringify(audit)).not.toContain('sentinel');
  await expect(
    service.client.submitTask({ repository, instruction: 'Write', allowExtensionWrites: true }),
  ).rejects.toThrow('needs a profile');
});

test('only a current administrator manages or selects, and a cookie alone changes nothing', async () => {
  const invitation = await service.client.createInvitation({
    name: 'Ann',
    role: 'administrator',
    repositories: [repository],
  });
  const post = (path: string, headers: object, body: object) =>
    fetch(service.url + path, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    });
  const signedIn = await post('/api/auth/link', { [CSRF_HEADER]: '1' }, { code: invitation.url.split('#')[1] });
  const cookie = signedIn.headers.get('set-cookie').split(';')[0];
  const headers = { cookie, [CSRF_HEADER]: '1' };
  const ann = await signedIn.json();

  expect((await post('/api/extensions/profiles', { cookie }, { name: 'Forged' })).status).toBe(401);
  const preflight = await fetch(`${service.url}/api/extensions/profiles`, {
    method: 'OPTIONS',
    headers: {
      origin: 'https://elsewhere.example',
      'access-control-request-method': 'POST',
      'access-control-request-headers': CSRF_HEADER,
    },
  });
  expect(preflight.headers.get('access-control-allow-origin')).toBeNull();
  const profile = await (await post('/api/extensions/profiles', headers, { name: 'Of Ann' })).json();
  expect(profile).toMatchObject({ actorId: ann.id });
  const { secret: token } = await (await post('/api/tokens', headers, { name: 'script' })).json();

  await service.client.updateMember({ id: ann.id, role: 'member', repositories: [repository] });
  for (const { method, path } of Object.values(extensionOperations)) {
    expect([path, (await fetch(service.url + path, { method, headers })).status]).toEqual([path, 403]);
  }
  const submission = { repository, instruction: 'Use it', extensionProfile: selectionOf(profile) };
  await expect(createClient({ url: service.url, token }).submitTask(submission)).rejects.toMatchObject({
    code: 'forbidden',
  });
});

test('the entry starts through a link, and when a supervisor imports it', async () => {
  const link = join(installation.home, 'linked');
  symlinkSync(CLI_PATH, link);
  for (const entry of [link, file('supervisor.mjs', `import ${JSON.stringify(CLI_PATH)};`)]) {
    const { stdout } = await execa(process.execPath, [entry, 'serve', '--help'], {
      env: installation.env,
      extendEnv: false,
    });
    expect(stdout).toContain('pullwright serve');
  }
});

test('the editor shows provenance, history and limitations, never a token, and New Task takes the profile', async () => {
  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.signIn(service);
  const answers: Promise<string>[] = [];
  page.on(
    'response',
    (response) => response.url().includes('/api/extensions') && answers.push(response.text().catch(() => '')),
  );
  const dialog = page.getByRole('dialog');
  const click = (name: string) => page.getByRole('button', { name, exact: true }).click();
  async function send(name: string) {
    await click(name);
    await dialog.waitFor({ state: 'detached' });
  }
  await page.goto('/settings/integrations');

  await click('Import archive');
  await dialog
    .getByLabel('Archive')
    .setInputFiles(file('marked.tgz', pack({ 'SKILL.md': SKILL_MD.replace('Review', '<b>Marked</b>') })));
  await send('Import');
  const commit = git(repository, 'rev-parse', 'main');
  await click('Import from repository');
  await dialog.getByLabel('Commit').fill(commit);
  await dialog.getByLabel('Folder').fill('skills/review');
  await send('Import');
  const [bundle] = (await service.client.listSkills({})).skills;
  const provenance = await page.getByRole('row', { name: /Committed/ }).innerText();
  for (const fact of [`@${commit}:skills/review`, bundle.digest, 'Requires: the wiki server'])
    expect(provenance).toContain(fact);

  await click('New profile');
  await dialog.getByLabel('Name', { exact: true }).fill('Handbook');
  await click('Add HTTPS server');
  await dialog.getByLabel('Server name').fill('wiki');
  await dialog.getByLabel('URL').fill('https://localhost/mcp');
  await dialog.getByLabel('Allowed tools').fill('lookup, whoami');
  await dialog.getByLabel('Bearer token').fill(TOKEN);
  await dialog.getByLabel('Server is enabled').uncheck();
  await click('Add from catalog');
  await dialog.getByLabel('Server name').last().fill('notes');
  await dialog.getByLabel('Allow read_note').check();
  await dialog.getByLabel('<b>Marked</b>').check();
  await click('Save revision 1');
  expect(await dialog.getByRole('alert').innerText()).toContain('not a public host');
  await dialog.getByLabel('URL').fill(wiki().url);
  await send('Save revision 1');

  await click('Edit Handbook');
  const secret = dialog.getByLabel('Bearer token');
  expect([await secret.getAttribute('type'), await secret.inputValue()]).toEqual(['password', '']);
  expect(await dialog.innerText()).toMatch(
    /One is set.*CODEX_HOME\/config\.toml.*\.codex\/config\.toml.*stdio catalog entry enter the sandbox/s,
  );
  expect(await accessibilityViolations(page)).toEqual([]);
  await screenshot(page, 'extension-editor');
  await dialog.getByLabel('claude', { exact: true }).check();
  expect(await dialog.getByLabel('script', { exact: true }).count()).toBe(0);
  await send('Save revision 2');
  await click('History of Handbook');
  expect(await dialog.getByRole('group', { name: 'Revision 2' }).innerText()).toMatch(
    /by .*claude.*with a token.*read_note/s,
  );
  expect(await dialog.getByRole('group', { name: 'Revision 1' }).innerText()).not.toContain('claude');
  await screenshot(page, 'extension-history');
  await send('Close');
  await click('Check Handbook');
  await dialog.getByText('no enabled HTTPS server').waitFor();
  await send('Close');
  await screenshot(page, 'extensions');
  expect((await Promise.all(answers)).join() + (await page.content())).not.toMatch(/sentinel|NOTES_KEY/);

  await page.goto('/tasks/new');
  await page.getByLabel('What should the agent do?').fill('Say it again');
  await page.getByLabel('Extension profile').selectOption({ label: 'Handbook (revision 2)' });
  expect(await page.getByLabel('Allow write servers').isChecked()).toBe(false);
  await page.getByLabel('Allow write servers').check();
  await screenshot(page, 'extension-picker');
  await click('Start task');
  await page.waitForURL(/work\/[0-9a-f]{8}/);
  const { tasks } = await service.client.getWorkItem({ id: new URL(page.url()).pathname.split('/')[2] });
  const task = await service.client.getTask({ id: tasks[0].id });
  expect(eventsOf(task, 'extensions.selected')).toMatchObject([{ revision: 2, allowWrite: true }]);
  expect(browser.problems).toEqual([]);
});
