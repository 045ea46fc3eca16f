import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmdirSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { testEngine } from '../../support/docker.js';
import { git, makeRepository } from '../../support/git.js';
import { eventsOf, testInstance } from '../../support/instance.js';

const MB = 2 ** 20;

/** Mounts a file system of 160 MB for the tests of this file. The engine starts later, and so sees it. */
const disk = mkdtempSync(join(tmpdir(), 'pullwright-disk-'));
let isMounted = false;
beforeAll(() => {
  isMounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=160m,nr_inodes=20k,mode=755', 'tmpfs', disk]).status === 0;
});
afterAll(() => {
  spawnSync('umount', ['--lazy', disk]);
  rmdirSync(disk);
});

/** Its runs are stopped when 30 MB are left. */
async function onSmallDisk(env: Record<string, string>, skip: (reason: string) => never) {
  if (!isMounted) skip('This user cannot mount a tmpfs');
  for (const name of readdirSync(disk)) rmSync(join(disk, name), { recursive: true });
  const instance = await testInstance({ ...env, PROPR_DATA_DIR: join(disk, 'data'), MIN_FREE_DISK_MB: '60' });
  return { ...instance, disk, freeMb: () => (statfsSync(disk).bavail * statfsSync(disk).bsize) / MB };
}

const trickle = (path: string) => `while head -c 4M /dev/urandom >> ${path}; do sleep 0.05; done; sleep 600`;
/** Writes its real work and fills the disk. A retry only says whether that work is still there. */
const filling = (how: string) =>
  `if [ -e work.txt ]; then echo resumed > resumed.txt; else echo work > work.txt; ${how}; fi`;
const stopped = { state: 'failed', commit: null, error: expect.stringContaining('it was filling the disk') };

function stopsWhatFillsTheDisk(env: () => Record<string, string>, fillers: Record<string, string>) {
  test.for(Object.entries(fillers))(
    'an agent that fills %s is stopped, and keeps its work',
    async ([, how], { skip }) => {
      const instance = await onSmallDisk(env(), skip);
      const repository = makeRepository();
      const task = await instance.run(repository, { command: filling(how) });
      expect(task).toMatchObject(stopped);
      expect(instance.freeMb()).toBeGreaterThan(60);
      await instance.health.check(instance.db);

      const { commit } = await instance.retry(task.id);
      expect(git(repository, 'ls-tree', '--name-only', commit).split('\n')).toEqual(
        expect.arrayContaining(['resumed.txt', 'work.txt']),
      );
    },
  );
}

describe('bubblewrap', () => {
  stopsWhatFillsTheDisk(() => ({}), {
    'its workspace': trickle('dump.bin'),
    'its workspace at once, and exits 0': 'cat /dev/zero > dump.bin; true',
    'its home': trickle('~/dump.bin'),
    '/tmp': trickle('/tmp/dump.bin'),
    'a file that it has deleted': 'exec 3> /tmp/x; rm /tmp/x; head -c 140M /dev/zero >&3; sleep 600',
    'the inodes': 'mkdir many; cd many; seq 100000 | xargs touch 2> /dev/null; sleep 600',
  });

  test('the other runs go on', async ({ skip }) => {
    const instance = await onSmallDisk({}, skip);
    const waitsForGo = 'touch here; echo waiting; while [ -e here ]; do sleep 0.1; done; echo done > done.txt';
    const bystander = await instance.start(makeRepository(), { command: waitsForGo });
    await instance.untilLogged(bystander, 'waiting');
    const data = join(instance.disk, 'data');
    const marker = readdirSync(data, { recursive: true, encoding: 'utf8' }).find((path) => path.endsWith('/here'));

    const task = await instance.run(makeRepository(), { command: trickle('dump.bin') });
    expect(eventsOf(task, 'disk.full')).toMatchObject([{ paths: ['dump.bin'] }]);
    rmSync(join(data, marker));
    const finished = await instance.until(bystander);
    expect(finished).toMatchObject({ outcome: 'done' });
    expect(eventsOf(finished, 'task.running')).toHaveLength(1);
  });

  test.for([
    ['setup', `hooks: {after_create: ${JSON.stringify(trickle('dump.bin'))}}`],
    ['a check', `validation: [${JSON.stringify(trickle('/var/tmp/dump.bin'))}]`],
  ])('%s that fills the disk is stopped', async ([, workflow], { skip }) => {
    const instance = await onSmallDisk({}, skip);
    const repository = makeRepository({ '.propr/workflow.yml': workflow });
    expect(await instance.run(repository, { command: 'echo work > work.txt' })).toMatchObject(stopped);
    expect(instance.freeMb()).toBeGreaterThan(60);
  });

  test('when something else fills the disk, the task waits and then goes on from its files', async ({ skip }) => {
    const instance = await onSmallDisk({}, skip);
    const id = await instance.start(makeRepository(), { command: filling('echo started; sleep 600') });
    await instance.untilLogged(id, 'started');
    writeFileSync(join(instance.disk, 'other'), Buffer.alloc(Math.floor(instance.freeMb() - 15) * MB));
    await instance.until(id, ({ state }) => state === 'waiting');
    rmSync(join(instance.disk, 'other'));
    await instance.tasks.signal('disk');
    expect(await instance.until(id)).toMatchObject({ outcome: 'done' });
  });
});

describe('Docker', () => {
  const engine = testEngine();
  stopsWhatFillsTheDisk(() => ({ ...engine.env, PROPR_SANDBOX: 'docker' }), {
    'its workspace': trickle('dump.bin'),
    '/tmp': trickle('/tmp/dump.bin'),
  });
});
