import { expect, onTestFinished, test } from 'vitest';
import { OWNER_ID, profileInputOf, selectionOf } from '../../../src/contract/index.js';
import { extensionCustody } from '../../../src/domain/extensions/index.js';
import { makeRepository } from '../../support/git.js';
import { eventsOf } from '../../support/instance.js';
import { needsPostgres, startPostgres } from '../../support/postgres.js';
import { bench, wiki } from './bench.js';
import { HOST, TOKEN } from './mcp-server.js';

const { credentials, authority } = extensionCustody.vaultDomains;
const edit = (admin, profile, changes) =>
  admin.save(profile.profileId, profile.revision, { ...profileInputOf(profile), ...changes });

const rivals = {
  disable: ['is disabled', ({ admin }, profile) => edit(admin, profile, { enabled: false })],
  delete: ['was deleted', ({ admin }, { profileId }) => admin.remove(profileId)],
  rotate: [
    'is at revision 2',
    ({ admin }, { profileId }) => admin.replaceSecret(profileId, 1, 'wiki', 'rotated-sentinel-1'),
  ],
  demote: ['durable administrator', ({ demote }, _, memberId) => demote(memberId)],
};

test('each save is a new revision with its actor, and no projection has a token', async () => {
  const { admin, extensions, mcp, profile, launch, addMember, demote } = await bench();
  const first = await profile({ name: 'Docs' });
  const ann = await extensions.administer(await addMember('ann'));
  const second = await edit(ann, first, { name: 'Manuals' });
  await expect(edit(admin, first, {})).rejects.toMatchObject({ code: 'conflict' });
  await expect(profile({ name: 'manuals' })).rejects.toMatchObject({ code: 'conflict' });

  await demote('ann');
  await expect(edit(ann, second, {})).rejects.toMatchObject({ code: 'forbidden' });
  await (await launch(second)).call();
  const third = await admin.replaceSecret(first.profileId, 2, 'wiki', 'rotated-sentinel-1');
  await (await launch(third)).call();
  const moved = { ...profileInputOf(third).servers[0], url: 'https://other.example.com/' };
  await expect(edit(admin, third, { servers: [moved] })).rejects.toThrow('give the token for the new address');
  await (await launch(await admin.replaceSecret(first.profileId, 3, 'wiki', null))).call();
  expect(mcp.requests.map(({ headers }) => headers.authorization)).toEqual([
    `Bearer ${TOKEN}`,
    'Bearer rotated-sentinel-1',
    undefined,
  ]);

  const history = await admin.history(first.profileId);
  expect(history.map(({ revision, actorId }) => [revision, actorId])).toEqual([
    [4, OWNER_ID],
    [3, OWNER_ID],
    [2, 'ann'],
    [1, OWNER_ID],
  ]);
  expect(history[3]).toEqual(first);
  expect(first.servers[0].authentication).toEqual({ fields: ['bearerToken'], configured: true });
  expect(JSON.stringify([history, await admin.profiles()])).not.toContain('sentinel');

  await admin.remove(first.profileId);
  expect(await admin.profiles()).toEqual([]);
  expect((await admin.history(first.profileId))[3]).toEqual({ ...first, deletedAt: expect.any(String) });
});

test('a selection is exact, in scope, by a durable administrator, and for Claude or Codex tasks', async () => {
  const { db, extensions, accounts, repos, tasks, repository, profile, submit, addMember } = await bench();
  await accounts.add({ alias: 'shell', type: 'command', command: 'true' });
  await accounts.add({ alias: 'second', type: 'claude' });
  const other = await repos.add(makeRepository(), { watched: true });
  const scoped = await profile({ agents: ['Claude'], repositoryIds: [repository.id] });
  await addMember('bob', 'member');
  await db.insertInto('member_repositories').values({ member_id: 'bob', repository_id: repository.id }).execute();

  for (const [changes, choices, message] of [
    [{ instanceId: 'another-installation' }, {}, 'not of this instance'],
    [{ profileId: 'another-profile' }, {}, 'was deleted'],
    [{ revision: 2 }, {}, 'is at revision 1'],
    [{}, { memberId: 'bob' }, 'durable administrator'],
    [{}, { memberId: 'only-a-bootstrap-name' }, 'durable administrator'],
    [{}, { agent: 'second' }, 'not for the agent second'],
    [{}, { agent: 'shell' }, 'Claude or Codex'],
    [{}, { repository: other }, 'not for this repository'],
  ]) {
    await expect(submit({ ...scoped, ...changes }, choices)).rejects.toThrow(message);
  }
  expect(await tasks.list({})).toEqual([]);
  await expect(extensions.administer('bob')).rejects.toMatchObject({ code: 'forbidden' });
  await expect(profile({ repositoryIds: ['acme/shop'] })).rejects.toThrow('No repository has the id');

  const request = { selection: selectionOf(scoped), memberId: OWNER_ID, allowWrite: false };
  const routing = { agent: 'claude', model: null };
  await extensions.verify(request, { ...routing, repositoryId: repository.id });
  await expect(extensions.verify(request, { ...routing, repositoryId: other.id })).rejects.toThrow(
    'not for this repository',
  );
  expect(await submit(scoped)).toMatchObject({ state: 'queued' });
});

test('the opt-in is part of the idempotent submission, and a substitution fails', async () => {
  const { db, admin, profile, submit, prepare } = await bench();
  const [chosen, other] = [await profile(), await profile()];
  const keyed = { idempotencyKey: 'one' };
  const task = await submit(chosen, keyed);
  await expect(submit(chosen, { ...keyed, allowWrite: true })).rejects.toMatchObject({ code: 'conflict' });
  await expect(submit(other, keyed)).rejects.toMatchObject({ code: 'conflict' });

  const elsewhere = {
    input: '{"request":"Other work"}',
    model: 'other',
    repository_id: 'other',
    requested_by: 'eve',
    overrides: '{"networkMode":"open"}',
    base_branch: 'other',
  };
  for (const [column, value] of Object.entries(elsewhere)) {
    const changed = await submit(chosen, { baseBranch: 'main' });
    await db
      .updateTable('tasks')
      .set({ [column]: value })
      .where('uid', '=', changed.id)
      .execute();
    await expect(prepare(changed), column).rejects.toThrow('not what its extensions were authorized for');
  }
  await db.updateTable('extension_task_selections').set({ profile_id: other.profileId }).execute();
  await expect(prepare(task)).rejects.toThrow('not what its extensions were authorized for');

  await admin.remove(chosen.profileId);
  expect((await submit(chosen, keyed)).id).toBe(task.id);
});

test('a replacement runs without the profile, and says so once', async () => {
  const { db, extensions, replacements, tasks, profile, submit } = await bench();
  const { id } = await submit(await profile(), { allowWrite: true });
  await db.updateTable('tasks').set({ state: 'failed', pending_replacement: 'infra_lost' }).execute();
  await replacements.decide(id, { infra_lost: 1, provider_error: 0 }, null);
  const replacement = await tasks.get((await tasks.get(id)).replacedByTaskId);
  expect([await extensions.forLaunch(replacement), await extensions.forLaunch(replacement)]).toEqual([null, null]);
  expect(eventsOf(await tasks.detail(replacement.id), 'extensions.dropped')).toHaveLength(1);
});

test('a token is encrypted, and opens only for its own instance, profile and revision', async () => {
  const { db, admin, extensions, tasks, profile, submit, launch } = await bench();
  const [first, second] = [await profile(), await profile({ servers: [wiki({ bearerToken: 'another-sentinel' })] })];
  const task = await submit(first);
  for (const { name } of await db.introspection.getTables()) {
    const rows = await db.selectFrom(name).selectAll().execute();
    expect(rows.flatMap(Object.values).join()).not.toContain('sentinel');
  }

  const key = ({ instanceId, profileId, revision }) => `${instanceId}/${profileId}/${revision}/wiki`;
  const { sealed } = await db
    .selectFrom('vault')
    .select('sealed')
    .where('key', '=', key(first))
    .executeTakeFirstOrThrow();
  for (const target of [second, await edit(admin, first, {})]) {
    await db.updateTable('vault').set({ sealed }).where('key', '=', key(target)).execute();
    await expect(launch(target)).rejects.toMatchObject({ code: 'decryption_failed' });
  }

  // What an export leaves.
  await db.deleteFrom('vault').where('domain', 'in', [credentials, authority]).execute();
  expect(await extensions.forLaunch(task)).toBeNull();
  expect(eventsOf(await tasks.detail(task.id), 'extensions.dropped')).toMatchObject([
    { message: expect.stringContaining('export') },
  ]);
  const resaved = await edit(admin, second, {});
  expect(resaved.servers[0].authentication).toEqual({ fields: ['bearerToken'], configured: false });
  await expect(launch(resaved)).rejects.toThrow('set it again');
  await launch(await admin.replaceSecret(second.profileId, 2, 'wiki', TOKEN));

  await db.updateTable('extension_instance_identity').set({ id: 'another-installation' }).execute();
  expect(await admin.profiles()).toEqual([]);
  await expect(submit({ ...second, revision: 3, instanceId: 'another-installation' })).rejects.toThrow(
    'not of this instance',
  );
});

test('the connectivity check tells only names and booleans', async () => {
  const { admin, profile } = await bench();
  const servers = [
    wiki(),
    wiki({ name: 'forged', url: 'https://other.example.com/json' }),
    wiki({ name: 'off', enabled: false }),
    wiki({ name: 'streams', url: `https://${HOST}/stream` }),
  ];
  expect(await admin.check((await profile({ servers })).profileId)).toEqual([
    { name: 'wiki', reachable: true },
    { name: 'forged', reachable: false },
    { name: 'streams', reachable: false },
  ]);
});

test('an edit before the boundary refuses the launch, and one after it changes nothing in the run', async () => {
  const parts = await bench();
  const { mcp, profile, submit, prepare, addMember } = parts;
  for (const [name, [message, rival]] of Object.entries(rivals)) {
    const [chosen, memberId] = [await profile(), await addMember(name)];
    const queued = await submit(chosen, { memberId });
    const [prepared, running] = [await prepare(queued), await prepare(queued)];
    await running.admit();
    await rival(parts, chosen, memberId);

    await expect(submit(chosen, { memberId })).rejects.toThrow(message);
    await expect(prepare(queued)).rejects.toThrow(message);
    await expect(prepared.admit()).rejects.toThrow(message);
    expect(await prepared.call()).toHaveProperty('error');
    expect(await running.call()).toHaveProperty('result');
    expect(mcp.requests.at(-1).headers.authorization).toBe(`Bearer ${TOKEN}`);
  }
});

test('on PostgreSQL, a launch that races its rival is admitted whole or not at all', async (context) => {
  needsPostgres(context);
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const parts = await bench({ DATABASE_URL: postgres.url });
  const { profile, submit, prepare, addMember, grants } = parts;

  for (const [name, [message, rival]] of Object.entries(rivals)) {
    for (const launchFirst of [true, false]) {
      const [chosen, memberId] = [await profile(), await addMember(`${name}-${launchFirst}`)];
      const run = await prepare(await submit(chosen, { memberId }));
      const contenders = [() => run.admit().catch((error) => error.message), () => rival(parts, chosen, memberId)];
      const outcomes = await Promise.all((launchFirst ? contenders : contenders.toReversed()).map((start) => start()));
      const refusal = outcomes[launchFirst ? 0 : 1];
      expect(refusal ?? message).toContain(message);
      expect(await grants()).toHaveLength(refusal ? 0 : 1);
      expect(await run.call()).toHaveProperty(refusal ? 'error' : 'result');
      await run.close();
    }
  }
});
