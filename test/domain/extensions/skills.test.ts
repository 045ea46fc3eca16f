import { spawnSync } from 'node:child_process';
import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { OWNER_ID } from '../../../src/contract/index.js';
import { removeStaging } from '../../../src/domain/extensions/index.js';
import { commitFiles, git } from '../../support/git.js';
import { tempDir } from '../../support/temp.js';
import { bench, pack, SKILL_MD } from './bench.js';

const FILES = { 'SKILL.md': SKILL_MD, 'scripts/run.sh': 'echo hi\n' };

async function staging() {
  const sockets = join(tempDir(), 'sockets');
  const parts = await bench({ PROPR_EGRESS_SOCKET_DIR: sockets });
  await parts.skill({ 'SKILL.md': SKILL_MD.replace('Review', 'Unselected') });
  const chosen = await parts.profile({ servers: [], skills: [await parts.skill(FILES)] });
  const task = await parts.submit(chosen);
  return {
    ...parts,
    sockets,
    chosen,
    root: join(sockets, 'extensions', chosen.instanceId),
    stage: () => parts.prepare(task),
  };
}

test('a skill is imported from an exact commit, with its provenance, and never fetched again', async () => {
  const { admin, repository, profile, launch } = await bench(
    {},
    { 'skills/review/SKILL.md': SKILL_MD, 'skills/review/scripts/run.sh': 'echo hi\n', 'skills/review-notes': 'x' },
  );
  const dir = repository.source;
  const commit = git(dir, 'rev-parse', 'HEAD');
  git(dir, 'tag', '--annotate', '--message', 'One', 'v1');
  symlinkSync('../review-notes', join(dir, 'skills/review/link'));
  const linked = commitFiles(dir, { 'skills/review/SKILL.md': SKILL_MD.replace('PINEAPPLE', 'MANGO') });

  const bundle = await admin.importFolder(repository, commit, './skills/review/');
  const again = await admin.importArchive(pack(FILES), 'review.tgz');
  expect(bundle).toMatchObject({
    id: again.id,
    files: 2,
    actorId: OWNER_ID,
    source: { kind: 'repository', repository: repository.name, commit, directory: 'skills/review' },
  });
  expect(await admin.skills()).toEqual([bundle]);
  const uploaded = await admin.importArchive(pack({ ...FILES, 'more.md': 'More' }), 'review.tgz');
  expect(uploaded.source).toMatchObject({ kind: 'archive', fileName: 'review.tgz' });
  await admin.removeSkill((await admin.importArchive(pack({ ...FILES, 'other.md': 'Other' }), null)).id);
  expect(await admin.skills()).toHaveLength(2);
  for (const [id, folder, problem] of [
    [linked, 'skills/review', 'link or submodule'],
    [git(dir, 'rev-parse', 'v1'), 'skills/review', 'has no commit'],
    [git(dir, 'rev-parse', 'HEAD^{tree}'), 'skills/review', 'has no commit'],
    ['1'.repeat(40), 'skills/review', 'has no commit'],
    [commit, '../review', 'not inside the repository'],
    [commit, '/skills/review', 'not inside the repository'],
    [commit, 'skills', 'has no skills/SKILL.md'],
  ]) {
    await expect(admin.importFolder(repository, id, folder)).rejects.toThrow(problem);
  }

  await expect(profile({ skills: [{ id: bundle.id, digest: '0'.repeat(64) }] })).rejects.toThrow('with that digest');
  const { mounts, prompt, servers } = await launch(
    await profile({ servers: [], skills: [bundle, uploaded].map(({ id, digest }) => ({ id, digest })) }),
  );
  expect(readFileSync(join(mounts[0].source, 'review/SKILL.md'), 'utf8')).toBe(SKILL_MD);
  expect(prompt).toContain(
    '- Review (/opt/propr/extensions/review/SKILL.md): How we review\n  - Requires: the wiki server',
  );
  expect(prompt).toContain(`/opt/propr/extensions/review-${uploaded.id}/SKILL.md`);
  await expect(admin.removeSkill(bundle.id)).rejects.toThrow('has this skill');
  expect(servers).toEqual([]);
});

test('only the selected skills are staged, privately, and any change to them refuses the launch', async () => {
  const { db, root, stage } = await staging();
  const file = (dir: string) => join(dir, 'review/scripts/run.sh');
  const swap = (path: string, put: (moved: string) => void) => {
    const moved = join(tempDir(), 'moved');
    renameSync(path, moved);
    put(moved);
  };
  const tamperings = {
    content(dir) {
      chmodSync(file(dir), 0o644);
      writeFileSync(file(dir), 'echo ho\n');
    },
    mode: (dir) => chmodSync(file(dir), 0o555),
    missing: (dir) => rmSync(file(dir)),
    'another file': (dir) => writeFileSync(join(dir, 'extra'), ''),
    'another folder': (dir) => mkdirSync(join(dir, 'review/extra')),
    'a hard link': (dir) => linkSync(file(dir), join(tempDir(), 'twin')),
    'an equal file': (dir) => swap(file(dir), (moved) => cpSync(moved, file(dir))),
    'a link to the file': (dir) => swap(file(dir), (moved) => symlinkSync(moved, file(dir))),
    'an equal folder': (dir) => swap(dir, (moved) => cpSync(moved, dir, { recursive: true })),
    'a link to the folder': (dir) => swap(dir, (moved) => symlinkSync(moved, dir)),
  };
  for (const [name, tamper] of Object.entries(tamperings)) {
    const run = await stage();
    const { source } = run.mounts[0];
    expect(run.mounts).toEqual([{ source, target: '/opt/propr/extensions', writable: false, withoutSubmounts: true }]);
    expect([dirname(source), statSync(root).mode & 0o777, readdirSync(source)]).toEqual([root, 0o700, ['review']]);
    await run.admit();
    tamper(source);
    await expect(run.admit(), name).rejects.toThrow('were changed');
    await run.close();
    expect(readdirSync(root)).toEqual([]);
  }

  await db.updateTable('extension_skill_bundles').set({ contents: '[]' }).execute();
  await expect(stage()).rejects.toThrow('does not match its digest');
});

test('every ancestor is a real folder, and a substituted one cannot redirect the cleanup', async () => {
  const { sockets, root, stage } = await staging();
  const run = await stage();
  const decoy = tempDir();
  const precious = join(decoy, run.mounts[0].source.slice(sockets.length));
  cpSync(sockets, decoy, { recursive: true });
  renameSync(sockets, `${sockets}-moved`);
  symlinkSync(decoy, sockets);

  await expect(run.admit()).rejects.toThrow('were changed');
  await expect(stage()).rejects.toThrow('is a link');
  await run.close();
  expect([readdirSync(precious), readdirSync(root.replace(sockets, `${sockets}-moved`))]).toEqual([['review'], []]);

  rmSync(sockets);
  renameSync(`${sockets}-moved`, sockets);
  chmodSync(root, 0o755);
  await expect(stage()).rejects.toThrow('open to other users');
});

test("the sweep reclaims only on evidence, an owner refreshes its lease, and a reset removes only its own instance's", async () => {
  const { extensions, db, environment, root, stage } = await staging();
  const intervals = vi.spyOn(globalThis, 'setInterval');
  onTestFinished(() => intervals.mockRestore());
  const live = (await stage()).mounts[0].source;
  const [, boot, namespace, pid, started] = basename(live).split('_');
  const age = (path: string, hours: number) => utimesSync(path, 0, Date.now() / 1000 - hours * 3600);
  const leave = (hours: number, ...parts: unknown[]) => {
    const name = ['run', ...parts, 'ab'].join('_');
    mkdirSync(join(root, name, 'review'), { recursive: true });
    age(join(root, name), hours);
    return name;
  };
  const dead = spawnSync('true').pid;
  leave(0, boot, namespace, dead, started);
  leave(0, boot, namespace, pid, Number(started) - 1);
  leave(49, boot, 1, pid, started);
  const kept = [
    leave(47, boot, 2, dead, started),
    leave(999, '0'.repeat(36), namespace, dead, started),
    leave(999, 'legacy'),
    basename(live),
  ];
  age(live, 999);

  extensions.start();
  await extensions.stop();
  expect(readdirSync(root).sort()).toEqual(kept.sort());
  intervals.mock.calls.find(([, ms]) => ms === 60_000)[0]();
  expect(Date.now() - statSync(live).mtimeMs).toBeLessThan(3_600_000);

  mkdirSync(`${root}-of-another`);
  await removeStaging({ db, environment });
  expect([existsSync(root), existsSync(`${root}-of-another`)]).toEqual([false, true]);
});

test('a worker that is not on Linux refuses skills, and still serves MCP', async () => {
  const { stage, profile, launch } = await staging();
  const platform = Object.getOwnPropertyDescriptor(process, 'platform');
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  onTestFinished(() => void Object.defineProperty(process, 'platform', platform));
  await expect(stage()).rejects.toThrow('run the worker on Linux');
  expect(await (await launch(await profile())).call()).toHaveProperty('result');
});
