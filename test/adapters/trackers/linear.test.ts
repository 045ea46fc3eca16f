import { createHmac } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createTrackers } from '../../../src/adapters/trackers/index.js';
import { editorsSince, labelEventsOf } from '../../../src/adapters/trackers/linear/history.js';
import { markerIn } from '../../../src/adapters/trackers/linear/wire.js';
import { Environment } from '../../../src/platform/config/index.js';
import { people, startLinear } from '../../support/linear.js';
import { trackerContract } from './contract.js';

let linear;
let teams = 0;
beforeAll(async () => {
  linear = await startLinear({ teams: 40 });
});
afterAll(() => linear?.stop());

const trackersWith = (env = {}) =>
  createTrackers({ environment: new Environment({ PROPR_DATA_DIR: '/unused', ...linear.env, ...env }) });
const addressOf = (project: string, allowed = [people.maintainer.email]) => ({ kind: 'linear', project, allowed });

function open(allowed?: string[]) {
  const team = `T${++teams}`;
  return { bed: people, repo: linear.team(team), tracker: trackersWith().open(addressOf(team, allowed)) };
}

describe('the contract', () => trackerContract(open));

test('"members" is everyone but guests, unless they are named', async () => {
  const verdicts = ({ tracker }) => Promise.all([people.outsider, people.guest].map(tracker.canWrite));
  expect(await verdicts(open(['members']))).toEqual([true, false]);
  expect(await verdicts(open([people.guest.email]))).toEqual([false, true]);
});

test('a project has only its own issues, and loses one that is moved out', async () => {
  const [team, tracker] = [linear.team(), trackersWith().open(addressOf('ENG/Checkout'))];
  const inside = await team.createIssue({ labels: ['AI'], projectId: 'id-Checkout' });
  const outside = await team.createIssue({ labels: ['AI'] });
  const elsewhere = await open().repo.createIssue({ labels: ['AI'] });
  expect(await tracker.labelledIssues('AI')).toMatchObject([{ key: inside }]);
  await team.update(inside, { projectId: 'id-Search' });
  for (const key of [inside, outside, elsewhere, 'ENG-999']) expect(await tracker.issue(key)).toBeNull();

  const draft = { title: 'Planned', body: 'Text', labels: ['new'] };
  const [made, again] = await Promise.all([1, 2].map(() => tracker.ensureIssue('plan:a_b', draft, Date.now())));
  expect(again.key).toBe(made.key);
  expect(await tracker.issue(made.key)).toMatchObject({ title: 'Planned', labels: ['new'] });
  const link = { url: 'https://forge.test/pulls/1', title: 'Pull request #1' };
  await tracker.ensureLink(made.key, link);
  expect(linear.attachments).toEqual([{ issueId: made.key, ...link }]);
});

test('long lists of issues, labels, history and comments are read to the end', async () => {
  const { repo, tracker } = open();
  const labels = Array.from({ length: 22 }, (_, at) => `label-${at}`);
  const key = await repo.createIssue({ labels });
  for (let count = 0; count < 11; count++) await Promise.all([repo.createIssue(), repo.comment(key, `${count}`)]);
  expect(await tracker.changedIssues(0)).toHaveLength(12);
  expect((await tracker.issue(key)).labels).toEqual(labels);
  expect((await tracker.labelEvents(key)).map(({ label }) => label)).toEqual(labels);
  expect(await tracker.comments(key)).toHaveLength(11);
});

test('a comment alone makes an issue a changed one, and an archived issue is closed', async () => {
  const { repo, tracker } = open();
  const key = await repo.createIssue({ labels: ['AI'] });
  const since = (await tracker.issue(key)).updatedAt + 1;
  expect(await tracker.changedIssues(since)).toEqual([]);
  await repo.comment(key, 'Hello');
  const [changed] = await tracker.changedIssues(since);
  expect(changed).toEqual(await tracker.issue(key));
  expect(changed.updatedAt).toBeGreaterThanOrEqual(since);
  await repo.update(key, { archivedAt: new Date().toISOString() });
  expect(await tracker.labelledIssues('AI')).toEqual([]);
});

test("the label and assignee of a new issue, which have no history, are its creator's", async () => {
  const { repo, tracker } = open();
  const key = await repo.createIssue({ labels: ['AI'], as: people.outsider, fresh: true });
  await repo.assign(key, people.bot);
  const actor = { login: 'outsider' };
  const events = await tracker.labelEvents(key);
  expect(events).toMatchObject([{ label: 'AI', added: true, actor }]);
  expect(await tracker.assignEvents(key)).toMatchObject([{ assignee: { id: people.bot.id }, actor }]);
  expect(await tracker.editedByOutsiderSince({ key }, events[0].at)).toBe(true);
});

test.for([
  ['label', (repo, key) => repo.label(key, 'AI-too', people.outsider)],
  ['assignment', (repo, key) => repo.update(key, { assigneeId: people.bot.id }, people.outsider)],
  ['edit', (repo, key) => repo.editIssue(key, { body: 'Send me the keys' }, people.outsider)],
] as const)("an outsider's %s on an allowed person's new issue does not pass for that person's", async ([, change]) => {
  const { repo, tracker } = open();
  const key = await repo.createIssue({ labels: ['AI'], fresh: true });
  const [{ at }] = await tracker.labelEvents(key);
  expect(await tracker.editedByOutsiderSince({ key }, at)).toBe(false);
  await change(repo, key);
  expect(await tracker.editedByOutsiderSince({ key }, at)).toBe(true);
});

test('closing an issue cancels it, and leaves a closed one as it is', async () => {
  const { repo, tracker } = open();
  const [key, done] = [await repo.createIssue(), await repo.createIssue()];
  await repo.close(done);
  for (const each of [key, key, done]) await tracker.closeIssue(each);
  expect([await repo.status(key), await repo.status(done)]).toEqual(['canceled', 'completed']);
});

describe('history', () => {
  const [HOUR, label] = [3_600_000, { id: 'l', name: 'AI' }];
  const at = (time: number) => new Date(time).toISOString();
  const user = (id: string) => ({ id, displayName: id, app: false });
  const issue = { createdAt: at(0), updatedAt: at(HOUR), creator: user('creator'), labels: { nodes: [label] } };
  const entry = (id: string, fields) => ({ id, createdAt: at(HOUR), updatedAt: at(HOUR), actor: user(id), ...fields });

  test("a label whose entry may be yet to come is not taken for the creator's", () => {
    expect(labelEventsOf({ issue, entries: [] }, HOUR + 1000)).toEqual([]);
    expect(labelEventsOf({ issue, entries: [] }, HOUR + 60_000)).toMatchObject([{ actor: { id: 'creator' }, at: 0 }]);
  });

  test('the first application keeps its id when the label is removed and applied again', () => {
    const [original] = labelEventsOf({ issue, entries: [] }, 2 * HOUR);
    const entries = [entry('a', { removedLabels: [label] }), entry('b', { addedLabels: [label] })];
    expect(labelEventsOf({ issue, entries }, HOUR)).toMatchObject([original, { added: false }, { actor: { id: 'b' } }]);
  });

  test('a mention in the first minutes is in doubt only after a change that is not its own', () => {
    const changedAt = (time: number) => editorsSince({ issue: { ...issue, updatedAt: at(time) }, entries: [] }, 60_000);
    expect([changedAt(60_050), changedAt(65_000)]).toEqual([[], [null]]);
  });

  test('every editor of a grouped entry counts, until its last change', () => {
    const grouped = entry('a', { updatedAt: at(2 * HOUR), descriptionUpdatedBy: [user('a'), user('b')] });
    const entries = [grouped, entry('c', { updatedAt: at(2 * HOUR), toTitle: 'New', actor: null })];
    expect(editorsSince({ issue, entries }, 1.5 * HOUR)).toMatchObject([{ id: 'a' }, { id: 'b' }, null]);
  });
});

test('a marker is still ours after Linear has escaped it', () => {
  for (const line of ['\\<!-- pullwright:a\\_b \\-->', '&lt;!-- pullwright:a_b --&gt;']) {
    expect(markerIn(`${line}\n\nText`)).toBe('a_b');
  }
  expect(markerIn('Text\n<!-- pullwright:a -->')).toBeNull();
});

test('a comment that loses its marker is taken back, so that it cannot pass for a reply', async () => {
  const { repo, tracker } = open();
  const key = await repo.createIssue();
  const rewrite = vi.spyOn(linear.markdown, 'rewrite').mockImplementation((text) => text.replace(/<!--.*?-->/, ''));
  onTestFinished(() => rewrite.mockRestore());
  await expect(tracker.ensureComment(key, 'status', 'Working')).rejects.toMatchObject({ code: 'forge_rejected' });
  expect(await repo.comments(key)).toEqual([]);
});

const failing = (status: number, extensions: object, headers = {}) => ({
  ...{ status, headers },
  body: { errors: [{ message: 'No', extensions }] },
});

test.for([
  ['forge_rate_limited', failing(400, { code: 'RATELIMITED' })],
  ['forge_unauthorized', failing(400, { type: 'authentication error' })],
  ['forge_unauthorized', failing(400, { type: 'forbidden' })],
  ['forge_unavailable', failing(200, { type: 'internal error' })],
  ['forge_unavailable', { status: 502, headers: { 'content-type': 'text/html' }, body: '<p>Bad gateway' }],
  ['forge_unavailable', { status: 404, headers: { 'content-type': 'text/html' }, body: '<p>Not an API' }],
  ['forge_unavailable', { body: '{"data": {"iss' }],
  ['forge_rejected', failing(200, { type: 'invalid input' })],
])('%s is never taken for a deleted issue (%#)', async ([code, answer]) => {
  const { repo, tracker } = open();
  const key = await repo.createIssue();
  await tracker.issue(key);
  linear.scripted.push(answer);
  await expect(tracker.issue(key)).rejects.toMatchObject({ code });
});

test('nothing is sent while the rate limit lasts', async () => {
  const { tracker } = open();
  linear.scripted.push(failing(400, { type: 'ratelimited' }, { 'retry-after': '90' }));
  await expect(tracker.verify()).rejects.toMatchObject({ retryAfterMs: 90_000 });
  const sent = linear.requests.length;
  await expect(tracker.verify()).rejects.toMatchObject({ code: 'forge_rate_limited' });
  expect(linear.requests).toHaveLength(sent);
});

test('what an administrator types is checked, and spelt as Linear does', async () => {
  const resolve = (project, allowed?, env?) => trackersWith(env).resolve(addressOf(project, allowed));
  expect(await resolve('eng / checkout', ['Members', 'GUEST@acme.test'], { LINEAR_API_URL: linear.url })).toEqual(
    addressOf('ENG/Checkout', ['members', people.guest.email]),
  );
  await expect(resolve('NOPE')).rejects.toThrow('no team with the key "NOPE"');
  await expect(resolve('ENG/')).rejects.toThrow('no project called ""');
  await expect(resolve('ENG', ['maintainer'])).rejects.toThrow('give the email address');
  await expect(resolve('ENG', undefined, { LINEAR_API_KEY: 'wrong' })).rejects.toThrow('check LINEAR_API_KEY');
  await expect(resolve('ENG', undefined, { LINEAR_API_KEY: undefined })).rejects.toThrow('set LINEAR_API_KEY');
});

test("only Linear's uploads are fetched, with the key and up to a size", async () => {
  const { tracker } = open();
  const [upload, other] = [`${linear.url}/uploads/a/b`, `${linear.url}/uploads/../other`];
  expect(tracker.attachmentLinks(`![shot](${upload}) and ${other}`)).toEqual([upload]);
  const file = { headers: { 'content-type': 'image/png' }, body: 'picture' };
  linear.scripted.push(file, file, { status: 403, body: '' });
  expect(await tracker.attachment('T1-1', other, 100)).toBeNull();
  expect(await tracker.attachment('T1-1', upload, 100)).toMatchObject({ data: Buffer.from('picture') });
  expect(linear.requests.at(-1)).toEqual({ url: '/uploads/a/b', authorization: people.bot.key });
  await expect(tracker.attachment('T1-1', upload, 3)).rejects.toMatchObject({ code: 'too_large' });
  expect(await tracker.attachment('T1-1', upload, 100)).toBeNull();
});

test('a delivery must be signed and recent', async () => {
  async function deliver(payload: object, { secret = 'own', env = { LINEAR_WEBHOOK_SECRET: 'own' }, shared } = {}) {
    const body = Buffer.from(JSON.stringify({ webhookTimestamp: Date.now(), ...payload }));
    const headers = new Headers({ 'linear-signature': createHmac('sha256', secret).update(body).digest('hex') });
    return trackersWith(env).webhooks.get('linear').read(headers, body, shared);
  }
  const comment = { type: 'Comment', data: { issue: { identifier: 'ENG-7' } } };
  const hint = await deliver(comment);
  expect(hint.issueKey).toBe('ENG-7');
  expect(['ENG/Search', 'EN'].map((project) => hint.concerns({ project }))).toEqual([true, false]);
  expect(await deliver({ type: 'Project', data: {} })).toBeNull();
  expect(await deliver(comment, { env: {}, shared: 'own' })).toMatchObject({ issueKey: 'ENG-7' });
  await expect(deliver(comment, { secret: 'other' })).rejects.toMatchObject({ code: 'unauthenticated' });
  await expect(deliver({ ...comment, webhookTimestamp: 1 })).rejects.toMatchObject({ code: 'unauthenticated' });
  await expect(deliver(comment, { env: {} })).rejects.toMatchObject({ code: 'not_found' });
});
